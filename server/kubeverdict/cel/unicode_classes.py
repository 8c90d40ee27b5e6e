r"""The names that Go takes in `\p{...}`, from Unicode 15."""

from enum import Enum, auto

from kubeverdict.releases.cel import LOOSE_SCRIPT_NAMES, LOOSE_UNICODE_NAMES, Feature

_CATEGORIES = """
    Any C Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps
    S Sc Sk Sm So Z Zl Zp Zs
"""
_SCRIPTS = """
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali
    Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian
    Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan Cyrillic Deseret
    Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Georgian
    Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi Gurmukhi Han Hangul Hanifi_Rohingya
    Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited Inscriptional_Pahlavi
    Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi
    Khitan_Small_Script Khmer Khojki Khudawadi Lao Latin Lepcha Limbu Linear_A Linear_B Lisu Lycian
    Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin
    Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro Multani
    Myanmar Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa Nko Nushu Nyiakeng_Puachue_Hmong
    Ogham Ol_Chiki Old_Hungarian Old_Italic Old_North_Arabian Old_Permic Old_Persian Old_Sogdian
    Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya Pahawh_Hmong Palmyrene Pau_Cin_Hau
    Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Sharada Shavian Siddham
    SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa
    Tai_Le Tai_Tham Tai_Viet Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta
    Toto Ugaritic Vai Vithkuqi Wancho Warang_Citi Yezidi Yi Zanabazar_Square
"""
_ALIASES = """
    Cased_Letter=LC Close_Punctuation=Pe Combining_Mark=M Connector_Punctuation=Pc Control=Cc
    Currency_Symbol=Sc Dash_Punctuation=Pd Decimal_Number=Nd Enclosing_Mark=Me Final_Punctuation=Pf
    Format=Cf Initial_Punctuation=Pi Letter=L Letter_Number=Nl Line_Separator=Zl Lowercase_Letter=Ll
    Mark=M Math_Symbol=Sm Modifier_Letter=Lm Modifier_Symbol=Sk Nonspacing_Mark=Mn Number=N
    Open_Punctuation=Ps Other=C Other_Letter=Lo Other_Number=No Other_Punctuation=Po Other_Symbol=So
    Paragraph_Separator=Zp Private_Use=Co Punctuation=P Separator=Z Space_Separator=Zs
    Spacing_Mark=Mc Surrogate=Cs Symbol=S Titlecase_Letter=Lt Unassigned=Cn Uppercase_Letter=Lu
    cntrl=Cc digit=Nd punct=P
"""


def _fold(name: str) -> str:
    return name.replace("_", "").replace("-", "").replace(" ", "").lower()


_EXACT_NAMES = set((_CATEGORIES + _SCRIPTS).split())
_LOOSE_NAMES = {
    **{_fold(name): name for name in (*_EXACT_NAMES, "ASCII", "Assigned", "Cn", "LC")},
    **{_fold(alias): name for alias, name in (pair.split("=") for pair in _ALIASES.split())},
}


class Spelling(Enum):
    EXACT = auto()
    LOOSE = auto()
    """Aliases pass, and neither case nor `_` matters."""
    LOOSE_SINGLE_WORDS = auto()
    """The same, but no script whose name has two words is found."""


def spelling_in(features: frozenset[Feature]) -> Spelling:
    if LOOSE_SCRIPT_NAMES in features:
        return Spelling.LOOSE
    return Spelling.LOOSE_SINGLE_WORDS if LOOSE_UNICODE_NAMES in features else Spelling.EXACT


def unicode_class(name: str, spelling: Spelling) -> str | None:
    """The usual name of the class, if there is one."""
    if spelling is Spelling.EXACT:
        return name if name in _EXACT_NAMES else None
    found = _LOOSE_NAMES.get(_fold(name)) if name.isascii() else None
    has_two_words = found and ("_" in found or found == "SignWriting")
    return None if has_two_words and spelling is Spelling.LOOSE_SINGLE_WORDS else found
