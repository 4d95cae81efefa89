"""The scripts that are written without spaces. Each constant is the inside of a character class."""

# Kana and Han, which have segmenters.
UNSPACED = (
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar and Khmer, which have none.
DENSE = UNSPACED + "\u1100-\u11ff\u3131-\u318e\uac00-\ud7ff"  # With Hangul: a character is a whole syllable.
