"""Names an observation's fields and their types in the languages that must declare them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from madang_kits.shapes import Shape


class DeclaredField(NamedTuple):
    key: str
    name: str
    type: str
    shape: Shape


class Struct(NamedTuple):
    name: str
    fields: list[DeclaredField]


@dataclass(frozen=True)
class Types:
    """How one language writes them. `{}` stands for the inner type."""

    simple: Mapping[str, str]
    list: str
    optional: str
    field_name: Callable[[str], str]
    reserved: str = ""
    """Words that cannot name a field."""


def _words(key: str) -> list[str]:
    return re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", key).lower())


def _snake(key: str) -> str:
    return "_".join(_words(key))


def _pascal(key: str) -> str:
    return "".join(word.capitalize() for word in _words(key))


def _camel(key: str) -> str:
    return key[0].lower() + _pascal(key)[1:]


GO = Types(
    {"whole": "int", "fraction": "float64", "flag": "bool", "text": "string", "any": "any"}, "[]{}", "*{}", _pascal
)
RUST = Types(
    {"whole": "i64", "fraction": "f64", "flag": "bool", "text": "String", "any": "Json"},
    "Vec<{}>",
    "Option<{}>",
    _snake,
    """abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if
    impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type
    typeof unsafe unsized use virtual where while yield""",
)
JAVA = Types(
    {"whole": "Long", "fraction": "Double", "flag": "Boolean", "text": "String", "any": "Json"},
    "List<{}>",
    "{}",
    _camel,
    """abstract assert boolean break byte case catch char class clone const continue default do double else enum extends
    false final finalize finally float for getClass goto hashCode if implements import instanceof int interface long
    native new notify notifyAll null package private protected public return short static strictfp super switch
    synchronized this throw throws toString transient true try void volatile wait while""",
)
CPP = Types(
    {"whole": "long long", "fraction": "double", "flag": "bool", "text": "std::string", "any": "Json"},
    "std::vector<{}>",
    "std::optional<{}>",
    _snake,
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield
    compl concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast
    else enum errno explicit export extern false float for friend goto if inline int linux long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template this thread_local
    throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile while xor xor_eq""",
)


def declare(observation: Shape, types: Types) -> list[Struct]:
    """Each struct after those that it holds, so the last is `Observation`."""
    structs: list[Struct] = []

    def type_of(shape: Shape, name: str) -> str:
        if shape.item:  # A list that is missing reads as empty.
            return types.list.format(type_of(shape.item, name.removesuffix("Info").removesuffix("Item") + "Item"))
        text = add_struct(shape, name) if shape.kind == "object" else types.simple[shape.kind]
        return types.optional.format(text) if shape.optional and shape.kind != "any" else text

    def add_struct(shape: Shape, name: str) -> str:
        fields: list[DeclaredField] = []
        for key, inner in shape.fields.items():
            taken = [*types.reserved.split(), *(field.name for field in fields)]
            # The endings keep these names apart from those of the kit and of the language.
            written = type_of(inner, f"{_pascal(key)}Info")
            fields.append(DeclaredField(key, _unused(types.field_name(key), taken), written, inner))
        structs.append(Struct(_unused(name, [struct.name for struct in structs]), fields))
        return structs[-1].name

    add_struct(observation, "Observation")
    return structs


def _unused(name: str, taken: Collection[str]) -> str:
    return next(
        one for one in (name, f"{name}_", *(f"{name}{n}" for n in range(2, len(taken) + 2))) if one not in taken
    )
