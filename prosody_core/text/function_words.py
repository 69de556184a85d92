"""Words that carry grammar more than meaning, and that English speakers usually leave unstressed."""

# Negatives ("not", "can't") and particles ("up", "off") take stress, so they count as content.
_LIST = """
    a an the my your his her its our their some any this that these those
    about as at by for from in into of on onto per than to upon with
    and because but if nor or since so though till unless until when where while
    i me you he him she it we us they them who whom whose which what there
    am is are was were be been being do does did have has had can could may might must shall should will would
    i'm i've i'd i'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'd it'll
    we're we've we'd we'll they're they've they'd they'll that's there's who's what's
"""

FUNCTION_WORDS = frozenset(_LIST.split())
