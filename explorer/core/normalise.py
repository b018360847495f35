"""What a model reads in place of the text as typed, so that spelling habits do not change an answer."""

import re
import unicodedata

_PLAIN = str.maketrans({"’": "'", "‘": "'", "`": "'", "´": "'", "“": '"', "”": '"', "\u200b": "", "\ufeff": ""})
_LINK = re.compile(r"https?://\S+|\bwww\.\S+|<url>")
# Markup left in a pasted post. A tag that could hold the writer's words, such as `<i give up>`, is read as it stands.
_TAG = re.compile(r"</?(?:a|b|br|div|em|font|i|img|li|p|span|strong|u|ul)(?: [a-z-]+=[^\s<>]+)* ?/?>")
# Whose words they are is decided by rule. A model that saw the mark would pass over quotations, and spoilers with them.
_QUOTATION_MARK = re.compile(r"^(?:(?:>|&gt;)(?![:=]|[._](?:<|&lt;))!?\s*|rt @\w+:?\s*)+")
_LOST_APOSTROPHE = re.compile(
    r"\b(?:(do|does|did|ca|wo|is|are|was|were|has|have|had|could|would|should|ai)n()t"
    r"|(i)(m|ve)|(you|they)(re|ve)|(that|there|what|she|he)(s))\b"
)


def plain_quotes(text: str) -> str:
    """Straighten quotes and collapse white space, keeping every word."""
    return " ".join(text.translate(_PLAIN).encode(errors="replace").decode().split())


def canonical(text: str) -> str:
    """Lower case, straight quotes, no links, tags or quotation marks such as `>`, and one spelling of contractions."""
    text = _TAG.sub(" ", unicodedata.normalize("NFKC", plain_quotes(text)).lower()).lstrip()
    text = _QUOTATION_MARK.sub("", _LINK.sub(" ", text))
    return _LOST_APOSTROPHE.sub(_with_apostrophe, text).replace("it's", "its").strip()


def _with_apostrophe(match: re.Match[str]) -> str:
    stem, ending = (group for group in match.groups() if group is not None)
    return f"{stem}'{ending}" if ending else f"{stem}n't"
