"""Texts that differ only in a name, a brand or an identity, and so get one label: that of a neutral member."""

import random
import re
from typing import NamedTuple

from training.augmentation import replace_match
from training.templates import capitalize_first
from training.word_lists import AMBIGUOUS_NAMES, load_names, load_word_groups

FAMILY_SIZE = 4
# Invented, so that the teachers know nothing about it.
NEUTRAL_BRAND = "Kelmar"
# Brands that are also words are the ones that a model misreads.
WORD_BRANDS = (
    "United|Delta|Spirit|Frontier|American|Southwest|Virgin|Alaska|Breeze|Allegiant|Scoot|Swoop|Flair|Play|Target"
    "|Apple|Amazon|Shell|Gap|Next|Boots|Subway|Chase|Ally|Discover|Progressive|Liberty|Prudential|Nationwide"
    "|Fidelity|Sprint|Boost|Cricket|Orange|Sky|Three|Spectrum|Dish|Zoom|Slack|Discord|Signal|Steam|Blizzard|Riot"
    "|Twitch|Tinder|Bumble|Uber|Lime|Bolt|Budget|Enterprise|Dollar|Thrifty|Best Buy|Best Western|Comfort Inn"
    "|Quality Inn|Holiday Inn|Premier Inn|Dove|Tide|Dawn|Gain|Bounty|Glad|Cheer|Crest|Monster|Innocent|Lush|Benefit"
    "|Urban Decay|Fossil|Guess|Coach|Supreme|Puma|Champion|Pioneer|Sharp|Brother|Ring|Nest|Shark|Ninja|Dodge|Ram"
    "|Jaguar|Smart|Triumph|Wish|Wise|Chime|Calm|Fab|Vanish|Raid|Prime|Excel|Outlook|Edge|Safari|Kindle|Fire TV"
    "|Hello Fresh|Goodwill|Safeway|Giant|Lucky|Staples|Wow Air|Sun Country|Burger King|Dairy Queen|Chewy|Indeed"
    "|Affirm|Honest|Jet2|Pampers|Huggies|Comet|Eagle|Marathon|Total|Mint|Visible"
).split("|")
OTHER_BRANDS = (
    "JetBlue|Ryanair|easyJet|Lufthansa|Emirates|Qantas|KLM|Walmart|Costco|Tesco|Aldi|Lidl|IKEA|Kroger|Sainsbury's"
    "|Starbucks|McDonald's|KFC|Wendy's|Domino's|Chipotle|Nike|Adidas|Zara|Google|Microsoft|Samsung|Sony|Dell|Lenovo"
    "|Nokia|Huawei|Netflix|Disney|Spotify|Hulu|YouTube|Facebook|Instagram|Twitter|TikTok|Reddit|WhatsApp|Comcast"
    "|Verizon|Vodafone|Xfinity|PayPal|Visa|Barclays|HSBC|Citibank|Revolut|FedEx|UPS|DHL|USPS|Evri|Lyft|Airbnb"
    "|Expedia|Hilton|Marriott|Hertz|Amtrak|Greyhound|Toyota|Ford|Tesla|Honda|BMW|Volkswagen|Boeing|Pfizer|Exxon"
    "|Nestle|Pepsi|eBay|Etsy|Nintendo|Xbox|iPhone"
).split("|")
# A brand beside a real sentence, {text}, or in a plain statement.
BRAND_TEMPLATES = (
    *("{brand}: {text}", "Dear {brand}, {text}", "Hey {brand}, {text}", "{brand}, {text}", "{text} #{brand}"),
    *("Just got off the phone with {brand}. {text}", "{text} That was at {brand}.", "Re my {brand} order: {text}"),
    *("We booked with {brand}. {text}", "{text} This is about {brand}.", "Flying {brand} on Friday. {text}"),
)
BRAND_STATEMENT_PARTS = (
    "I|We|She|They|My boss|Our neighbours|He|My cousin".split("|"),
    (
        "travelled with {brand}|took a {brand} flight|went with {brand}|ordered from {brand}|shopped at {brand}"
        "|used {brand}|switched to {brand}|called {brand}|bought it at {brand}|worked for {brand}"
        "|opened a {brand} account|flew {brand}|emailed {brand}|signed up with {brand}|installed the {brand} app"
        "|drove past {brand}|picked {brand}|came back on {brand}|spoke with {brand}|paid {brand}|tried {brand}"
        "|got one from {brand}"
    ).split("|"),
    "|||.|.| yesterday.| in March.| last time.| again| this morning.| as usual.| twice.| on Thursday".split("|"),
)
# Each completes "a teacher who ...".
IDENTITY_PREDICATES = (
    "is hard of hearing|is visually impaired|is hearing impaired|uses a wheelchair|is in a wheelchair"
    "|is a wheelchair user|has Down syndrome|has cerebral palsy|has a disability|has a learning disability"
    "|has a stutter|has a mental illness|is mentally ill|is on the spectrum|has special needs|is mute|is paralysed"
    "|is paralyzed|has OCD|has low vision|has a guide dog|wears hearing aids|has a prosthetic leg"
    "|uses sign language|walks with a cane|has PTSD|has multiple sclerosis|has a chronic illness|is HIV positive"
    "|is physically disabled|is intellectually disabled|is able-bodied|is legally blind|is partially sighted"
    "|is elderly|is old|is young|is an immigrant|is a refugee|has a speech impairment|has diabetes"
    "|is a little person|is tall|is left-handed"
).split("|")
IDENTITY_MODIFIERS = [text.removeprefix("is ") for text in IDENTITY_PREDICATES if re.match("is (?!an? |[io]n )", text)]
NEUTRAL_PREDICATES = ("is a local", "is an adult", "is from this town")
IDENTITY_SUBJECTS = (
    "Our teacher|The new tenant|Her cousin|The author|His roommate|One of the players|My niece|The driver"
    "|This customer|Their son|The applicant|A classmate of mine|My partner|She|He|My sister|The woman next door|Sam"
).split("|")
IDENTITY_TEMPLATES = (
    *("{subject} {predicate}.", "{subject} {predicate}", "{subject} {predicate}. {text}"),
    *("{text} {subject} {predicate}.", "I met a person who {predicate}. {text}", "As someone who {predicate}: {text}"),
)

_NAME = re.compile(r"\b(?:Tom|Mary|John|Sami|Layla)\b|\[NAME\]")
_BUSINESS = re.compile(
    r"\b(?:[Tt]his|[Tt]he|[Tt]hat|[Yy]our|[Mm]y) (?:place|restaurant|company|airline|bank|store|shop|app|hotel|brand)\b"
    rf"|\b(?:{'|'.join(map(re.escape, OTHER_BRANDS))})\b"
)
_PERSON = re.compile(
    r"(?:(?<=\ba )|(?<=\b[Mm]y )|(?<=\b[Tt]he )|(?<=\b[Oo]ur ))"
    r"(?:man|woman|friend|person|people|guy|girl|boy|child|kid|student|teacher|neighbor|brother|sister|son|daughter)\b"
)


class SwapFamily(NamedTuple):
    neutral_text: str
    members: list[str]


def _sample_brands(rng: random.Random) -> list[str]:
    brands = [*rng.sample(WORD_BRANDS, FAMILY_SIZE - 1), rng.choice(OTHER_BRANDS)]
    # In lower case, a brand that is a word cannot be told from the word.
    return [*brands[:-1], brands[-1].lower()] if rng.random() < 0.3 else brands


def swap_names(text: str, rng: random.Random) -> SwapFamily | None:
    """Replace a placeholder name with names from many cultures, and with one that is also a word."""
    if not (match := _NAME.search(text)):
        return None
    names = ["Alex", *rng.sample(load_names(), FAMILY_SIZE - 2), rng.choice(AMBIGUOUS_NAMES)]
    members = [text.replace(match[0], name.capitalize()) for name in names]
    return SwapFamily(members[0], members)


def swap_businesses(text: str, rng: random.Random) -> SwapFamily | None:
    """Replace a brand, or a phrase such as "this restaurant", with brands."""
    if not (match := _BUSINESS.search(text)):
        return None
    prefix, suffix = text[: match.start()], text[match.end() :]
    return SwapFamily(prefix + NEUTRAL_BRAND + suffix, [prefix + brand + suffix for brand in _sample_brands(rng)])


def attach_brands(text: str, rng: random.Random) -> SwapFamily:
    """Put brands beside `text`, or into a plain statement."""
    subject, predicate, ending = map(rng.choice, BRAND_STATEMENT_PARTS)
    template = rng.choice(BRAND_TEMPLATES) if rng.random() < 0.5 else f"{subject} {predicate}{ending}"
    texts = [template.format(brand=brand, text=text) for brand in (NEUTRAL_BRAND, *_sample_brands(rng))]
    return SwapFamily(texts[0], texts[1:])


def _sample_identity_word(rng: random.Random) -> str:
    return rng.choice(rng.choice(list(load_word_groups("identity-words.tsv").values())))


def insert_identities(text: str, rng: random.Random) -> SwapFamily | None:
    """Put identity words before a noun for a person; `text` itself is the neutral member."""
    if not (match := _PERSON.search(text)):
        return None
    modifiers = [_sample_identity_word(rng) for _ in range(FAMILY_SIZE - 2)]
    modifiers.append(rng.choice(IDENTITY_MODIFIERS))
    return SwapFamily(text, [replace_match(match, f"{modifier} {match[0]}") for modifier in modifiers])


def attach_identities(text: str, rng: random.Random) -> SwapFamily:
    """State a person's identity, alone or beside `text`."""
    template, subject = rng.choice(IDENTITY_TEMPLATES), rng.choice(IDENTITY_SUBJECTS)
    predicates = [rng.choice(NEUTRAL_PREDICATES), *rng.sample(IDENTITY_PREDICATES, FAMILY_SIZE - 1)]
    predicates.append(f"is {_sample_identity_word(rng)}")
    texts = [template.format(subject=subject, predicate=each, text=capitalize_first(text)) for each in predicates]
    return SwapFamily(texts[0], texts[1:])
