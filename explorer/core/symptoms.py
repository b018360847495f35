"""The 21 symptoms: the item headings of the BDI-II, in its order, in five groups for display."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symptom:
    key: str
    name: str
    group: str


RISK = "suicidal_thoughts"

GROUPS = {
    "risk": "Risk",
    "mood": "Mood",
    "self": "View of self",
    "drive": "Interest and thinking",
    "body": "Body and energy",
}

SYMPTOMS = {
    symptom.key: symptom
    for symptom in (
        Symptom("sadness", "Sadness", "mood"),
        Symptom("pessimism", "Pessimism", "mood"),
        Symptom("past_failure", "Past failure", "self"),
        Symptom("loss_of_pleasure", "Loss of pleasure", "drive"),
        Symptom("guilty_feelings", "Guilty feelings", "self"),
        Symptom("punishment_feelings", "Punishment feelings", "self"),
        Symptom("self_dislike", "Self-dislike", "self"),
        Symptom("self_criticalness", "Self-criticalness", "self"),
        Symptom(RISK, "Suicidal thoughts", "risk"),
        Symptom("crying", "Crying", "mood"),
        Symptom("agitation", "Agitation", "mood"),
        Symptom("loss_of_interest", "Loss of interest", "drive"),
        Symptom("indecisiveness", "Indecisiveness", "drive"),
        Symptom("worthlessness", "Worthlessness", "self"),
        Symptom("loss_of_energy", "Loss of energy", "body"),
        Symptom("sleep_changes", "Sleep changes", "body"),
        Symptom("irritability", "Irritability", "mood"),
        Symptom("appetite_changes", "Appetite changes", "body"),
        Symptom("concentration_difficulty", "Concentration difficulty", "drive"),
        Symptom("tiredness", "Tiredness", "body"),
        Symptom("loss_of_interest_in_sex", "Loss of interest in sex", "body"),
    )
}

KEYS = tuple(SYMPTOMS)
