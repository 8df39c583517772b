"""Words that are rare in general English, but common in notes about software.

A model's vocabulary puts `fix` and `error` beside `harbour`, and a small store is too small to know better.
Most of these are common alike in bug reports, code and agents' memories; the rest are common in prompts.
"""

from oakgit.index.analysis import stems

_BY_RANK = {
    30: """use file get return error code run add set create test name value list call path check type true
    default data result open string work fail try log build user change object read exception need update fix
    issue bug problem make implement""",
    150: """base api http current key function id false remove exist start client version command method case
    option project close line text event message output class process contain write support module expect
    pass size request json server main load show handle https valid field view example index provide source
    system failure directory local store input instead replace install must import content require
    documentation doesn include cause src step format actual config generate non status delete parse context
    via execute mode find empty docs warning app url single operation enable null allow script match info
    cannot correct description item property response dir tool application package send missing debug
    multiple configuration feature ensure wrong improve refactor broken break incorrect invalid properly
    py js ts md""",
}
RANKS = {stem: rank for rank, text in _BY_RANK.items() for stem in stems(text.split())}
"""By stem, the rank that an English word as common would have."""
