"""The paragraphs that start a chapter. The document readers write them, and segmentation finds them."""

import re

_NUMBER = r"""(?: \d{1,3} | (?-i:[IVXLC]{1,8}) | (?:the\ )? (?:
      one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve
    | \w{3,5}teen | (?:twen|thir|for|fif|six)ty(?:-\w++)? | first|second|third|\w{2,8}th|last ) )"""
CHAPTER_HEADING = re.compile(
    rf"""(?: (?: chapter|letter|book|part|volume|act|canto|stave|kapitel|chapitre|cap[ií]tulo|capitolo|глава )
             \ + {_NUMBER}
           | prologue|epilogue|preface ) (?: \.? | (?: [.:] | \ ?[-\u2013\u2014] | [^\S\n]*\n ) \s* [^\n]{{1,80}} )
       | \#{{1,3}} \ [^\n]{{1,80}} | (?-i:[IVXL]{{1,7}}) \.""",
    re.VERBOSE | re.IGNORECASE,
)
