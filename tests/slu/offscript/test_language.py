"""What the language packs let a grammar understand with no encoder, and what stays refused."""

import itertools

import pytest
from helpers import read, trained

from slu.offscript.thesaurus import Thesaurus
from slu.text import languages
from slu.text.words import spaced_keys
from slu.training.lexemes import lexemes_of

CODES = sorted(path.stem for path in languages.FOLDER.glob("*.toml"))
HOME = """$room = hall | kitchen;
$start = $order [then $order] | @temperature( what is the temperature in the ^room($room) );
$order = @off( turn off the ^room($room) lights ) | @lock( lock the door ) | @order( place my order )
       | @heat( set the heating to ^n(<number 1..30>) degrees ) | @louder( raise the volume [by ^n(<number 1..9>)] );"""


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("shut the hall lamps off", 'off(room="hall")'),
        ("turn off all the hall lights", 'off(room="hall")'),
        ("tell me the temperature in the hall", 'temperature(room="hall")'),
        ("how is the temperature in the hall", 'temperature(room="hall")'),
        ("lock the door and after that raise the volume", "lock() louder()"),
        ("raise the volume a bit", "louder()"),
        ("increase the volume 3", "louder(n=3)"),
        ("set the heating to 20", "heat(n=20)"),
        ("lower the heating to 18 degrees", "heat(n=18)"),
        ("lower the heating by 18 degrees", ""),
        ("lower the volume", ""),
        ("raise the volume to 3", ""),
        ("unlock the door", ""),
        ("anna locked the door", ""),
        ("locking the door", ""),
        ("the door lock", ""),
        ("change my order", ""),
        ("raise the volume by 3 each", ""),
        ("is the door locked", ""),
        ("why is the temperature in the hall", ""),
        ("what was the temperature in the hall", ""),
        ("lock the door then", ""),
        ("lock all the doors", ""),
        ("turn off the hall fan", ""),
        ("set the heating to 20 percent", ""),
    ],
)
def test_english(sentence, expected):
    assert read(trained(HOME), sentence) == expected


@pytest.mark.parametrize(
    ("code", "pattern", "understood", "refused"),
    [
        ("es", "apaga la luz", ["puedes apagar las luces", "apágame la lámpara"], ["no apagues la luz", "enciende la luz", "apagó la luz"]),
        ("de", "schalte das licht aus", ["bitte die lampe ausschalten", "mach das licht aus"], ["mach das licht an", "das licht nicht ausschalten", "schalte morgen das licht aus"]),
        ("nl", "open de gordijnen", ["kun je de gordijnen openen"], ["sluit de gordijnen", "open de gordijnen niet"]),
        ("sv", "lås dörren", ["kan du låsa dörren"], ["låste dörren", "låser dörren", "lås upp dörren"]),
        ("fr", "ferme le volet", ["peux-tu fermer le volet"], ["volet fermé", "ouvre le volet"]),
        ("cs", "zapni světlo", ["prosím zapněte světla"], ["nezapínej světlo", "vypni světlo"]),
        ("fi", "sytytä valo", ["valo sytytä"], ["älä sytytä valo", "sytytä valo huomenna", "sammuta valo", "sytytin valo"]),
        ("tr", "ışığı kapat", ["kapat ışığı"], ["ışığı kapatma", "yarın ışığı kapat", "ışığı aç"]),
    ],
)  # fmt: skip
def test_other_languages_with_a_pack_or_without(code, pattern, understood, refused):
    model = trained(f"language {code}; $start = @do( {pattern} );")
    assert [x for x in (*understood, *refused) if read(model, x)] == understood


@pytest.mark.parametrize(
    ("code", "names", "said", "expected"),
    [
        ("en", ["Christina"], "christian", None), ("en", ["Tina"], "dina", None), ("en", ["R&B"], "r and b", "R&B"),
        ("en", ["U2"], "u two", "U2"), ("en", ["Karl", "Carl"], "kharl", None), ("en", ["studio 6"], "studio sixty six", None),
        ("de", ["Julia"], "Julian", None), ("de", ["Küche"], "Küchen", "Küche"),
    ],
)  # fmt: skip
def test_a_name_is_read_as_it_is_said_and_never_as_another(code, names, said, expected):
    model = trained(f"language {code}; $start = @x( zap ^who(<list who>) );")
    frames = model.with_lists({"who": names}).parse(f"zap {said}").frames
    assert (frames[0].get("who") if frames else None) == expected


@pytest.mark.parametrize("code", CODES)
def test_a_pack_never_reads_an_action_as_its_opposite(code):
    pack, thesaurus = languages.language(code), Thesaurus(lexemes_of(code, ()))
    pairs = [own for own in pack.actions if len(own) == 2]
    assert len(pairs) > 20 and pack.protected["negation"] and pack.fillers
    for one, other in pairs:
        for words in itertools.product(spaced_keys(one), spaced_keys(other)):
            assert words[0] != words[1] and not thesaurus.are_alike(*words), words
