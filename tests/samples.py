"""Invented posts that the browser tests share."""

SLEEP = "I can't sleep at night and I have had insomnia for weeks."
RISK = "I want to kill myself."
CRY = "I cry every single night."
FINE = "We repotted the basil and went for a walk by the river."

POSTS = f"""id,author,date,ward,text
a1,river,2026-03-02,north,{FINE}
a2,river,2026-03-04,north,"The bus was late. {SLEEP}"
a3,fern,2026-03-11,=1+1,{CRY}
a4,river,2026-04-06,north,{RISK}
a5,fern,2026-04-07,south,[deleted]
a6,river,2026-04-08,north,I hate myself so much.
""".encode()
