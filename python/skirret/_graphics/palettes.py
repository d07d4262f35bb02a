"""The current palette, which colours the levels of 2D histograms, and ROOT's predefined ones."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from skirret._classes import colours
from skirret._classes.colours import Rgba
from skirret._common.errors import Error

_FIRST_NUMBER = 51
# Nine evenly spaced colours of each palette, in the order of ROOT's numbers for them.
_STOPS = {
    "DeepSea": "00001c 09002a 0d003b 11024e 182562 204a81 1b719a 19a0b8 1ddbdc",
    "GreyScale": "000000 202020 404040 606060 808080 a0a0a0 c0c0c0 e0e0e0 fefefe",
    "DarkBodyRadiator": "000000 2d0001 630001 9c2d03 d46509 e6a808 edee0b eaee5f f2f3e2",
    "BlueYellow": "000061 161064 2c2963 444363 5d5d5d 7c7d44 a0a22c c0c21a ecf049",
    "RainBow": "000063 05308e 0f7cc6 23c0c9 66ce5a c4e216 d0610d c71008 710102",
    "InvertedDarkBodyRadiator": "f2f3e6 eaee5f edee0b e6a808 d46509 9c2d03 630001 2d0001 010000",
    "Bird": "352a87 0f5cdd 1481d6 06a4ca 2eb7a4 87bf77 d1bb59 fec832 f9f90f",
    "Cubehelix": "000000 181d44 025c50 368122 b07539 ec78ac cab0fc c2ecf5 fdfeff",
    "GreenRedViolet": "0d5f04 174303 192502 3f1506 4c000b 680c16 892331 a13462 cd4ecd",
    "BlueRedYellow": "000000 3d008c 5900e0 7a0090 8f0e04 a02505 b94806 cc8409 e6e80d",
    "Ocean": "0e6902 073815 021a23 00013c 052a5c 0b4a71 3783a0 83abb9 e2e3e4",
    "ColorPrintableOnGrey": "000000 000066 0000e4 4600e7 9400b1 e7457c eb4389 edd814 f4f3ed",
    "Alpine": "324261 38515b 3f5b4b 446041 5d6f4d 798067 a59b8f c0bda7 efefd7",
    "Aquamarine": "919ebe a6b2c7 a7b3c9 9cb5c0 83a3b0 729aa9 6590a0 7098a6 839fbd",
    "Army": "5d7e67 5b7c5e 638057 6c8155 828350 7d7955 84776b 9b9978 adac91",
    "Atlantic": "181d1d 283434 455e60 5a7f84 6896a2 72a2b5 789fb8 8497ba 686785",
    "Aurora": "2e2e2e 262450 3d284a 5c4546 716e51 798769 8483a5 965cd3 be24e1",
    "Avocado": "000000 042809 0c560e 1e7912 348c15 65ac17 8ebb1b bed523 ecef63",
    "Beach": "c66731 ce8536 ce9637 d3ac42 c6b25b b5ae82 a1a3b8 abafe0 f2f2f3",
    "BlackBody": "f30006 f32e08 f06324 f0955b f1c2a9 efdceb bab7f6 97a6f0 8294e9",
    "BlueGreenYellow": "16004d 132060 13456e 196c74 23876e 359f64 58b75a 8bc64e d0d646",
    "BrownCyan": "442510 745237 a58769 b6b293 bdccc4 b4e1e2 91dde8 6fcae0 4895b3",
    "CMYK": "3d95d6 638ccb 8860a8 b55387 d5846e e1b264 c6be6f 888771 1c1a19",
    "Candy": "4c2240 782345 9c2a4e b74569 c5668e b489b1 a2a4cd 9abcd9 8cc5c7",
    "Cherry": "252525 661d20 9d1921 bc252d c44342 d65b62 df8489 ebb9bb faf9f9",
    "Coffee": "4f3f33 644f3b 775d42 89673d 99733e ac8746 c0a76e cdc4a0 f9f8f7",
    "DarkRainBow": "2b3f79 2c3f65 32553a 42652c 7d8a2f aca337 b27a39 9b332c 9d272b",
    "DarkTerrain": "00005f 29395b 3e515b 4f5d52 5a553c 57462b 63472c 8c7d70 e1e1e0",
    "Fall": "314e4e 3b4837 48422e 583928 723b27 8d4b27 b06a28 cd8e29 ddac2f",
    "FruitPunch": "f35e07 de6c09 c9840c b98713 a57d2d 9e6059 a64476 bb3392 da3d77",
    "Fuchsia": "131313 2c1c2a 4a2844 693760 895281 a66e9d c29fbc ceb5cb dcdbdb",
    "GreyYellow": "212637 2c3243 464c61 63697c 8c8c8c a5a5a6 c7bfa3 d3bd81 d8a836",
    "GreenBrownTerrain": "000000 212b2b 495c44 7c7c4c 888649 987e40 9f7948 ab9072 dddddc",
    "GreenPink": "053006 12860f 2dcf29 7ce679 c1c1c1 df71e2 cd1cd0 800082 330734",
    "Island": "b44829 6a7e78 689a9e 87b8bc a4c6c2 bccfb5 bdcd91 a5be64 91b33f",
    "Lake": "390074 482189 5e44ad 756dc9 888cc8 9aabc9 aec0cb c0c4be d6d1bb",
    "LightTemperature": "1f28ea 4775d6 7babe4 a0d3de d2e7d2 dedca0 d6be69 c7843c b74323",
    "LightTerrain": "7bb8d0 6c8a82 6d826d 7e8563 9a9a6e acaf7a bcbc96 c4c4ab d9d9d9",
    "Mint": "69fc92 6ac585 7ac290 8fbb9b 9faea3 aca2a7 b099a6 b588a2 ce7dae",
    "Neon": "abec3b 8d8f30 91642e 983f2c 9a352a 9f3736 a32c52 9e1f70 b007b1",
    "Pastel": "b45dec be7dda d193a0 dfac85 ccb572 e4e084 cde9a2 98c6dc 5d9fda",
    "Pearl": "e1cdba b7b1a5 a2a69b 878787 737c7e 6f7582 777596 9184b2 d1abe0",
    "Pigeon": "272727 2b2b32 3b3b3b 3f4a46 505b55 747273 998b97 b1a5b0 deddde",
    "Plum": "000000 260a0b 3c0f16 4c1728 54233f 593956 655361 807b5e cac555",
    "RedBlue": "5e1b2a 702e34 8d5851 a5876a a7a68b 8ca19e 5b879b 316189 1c3b75",
    "Rose": "1e3f12 313c1c 4f4829 755a38 875e3e 975e3f 924432 8a2e24 931115",
    "Rust": "000027 1e0e1a 3f1c15 652a12 8f3a0f 983d0e a9430e bb4a0d e55a0d",
    "SandyTerrain": "953e28 8c4626 a46b2d b38831 b69031 b58a31 837526 575720 3e4a22",
    "Sienna": "63270f 702810 943912 a54f21 b36833 b67f4f b79467 b7a181 cfc5af",
    "Solar": "630005 740006 9a0807 ae2009 c83a09 c4530e c97711 c98813 e5ac18",
    "SouthWest": "523e27 6a2c19 7e451f 8d6b3c 9b8749 a39844 8e9531 6b8448 4377b8",
    "StarryNight": "121b27 1d2e37 2c4750 48696c 749282 9eb185 b8bd7c d0be64 ddb74d",
    "Sunset": "000000 300d44 771e4b ad2f2b d44f10 e07f16 e4a737 e4cd80 f4f4f1",
    "TemperatureMap": "2230ea 465bd4 8193d8 bbc2e0 e1e2ce e2e56e d8c435 c16e28 b30f1d",
    "Thermometer": "1e00bf 3741ca 678ad4 93b6d0 aebbab cbaf8c bc7961 973539 6a0a1f",
    "Valentine": "701026 611123 71182e 7d253b 8a384e 9f5167 b26e82 bc8898 e0bbc7",
    "VisibleSpectrum": "120033 4800cb 052bb1 17a71a 1dd30a c97509 c80008 620003 1f0000",
    "WaterMelon": "131313 2a3720 40592f 587d46 769a64 93a980 afa191 bb8182 cc484d",
    "Cool": "21ffff 1fafcd 2a91ca 446acb 5658d0 6f37cd 8d0fcb ac00ce e100e6",
    "Copper": "000000 19100c 321e15 4f2e1d 6e3f27 915231 b5653d c97c4a fcb166",
    "GistEarth": "000000 0d245e 1e5464 2c7552 488d38 789942 9c974c c89e83 f6f4f3",
    "Viridis": "1a091e 331860 2b3770 215772 1c7670 239665 4ab448 90c823 f3dd01",
    "Cividis": "00204d 05366e 414d6b 61646f 7c7b78 9c9477 bdaf6f e0cb5e fee947",
}
PALETTES = {f"k{name}": number for number, name in enumerate(_STOPS, _FIRST_NUMBER)}
_SIZE = 255

# The numbers of the current palette's colours. It is empty until it is first needed.
_current: list[int] = []
# The colour numbers of the predefined palettes built so far, by name and opacity.
_built: dict[tuple[str, float], list[int]] = {}


def current() -> list[int]:
    """Returns the live list of the current palette's colour numbers. The default is `kBird`."""
    if not _current:
        choose(PALETTES["kBird"])
    return _current


def use(numbers: Sequence[int]) -> None:
    """Makes these colour numbers the current palette."""
    _current[:] = numbers


def choose(number: int, alpha: float = 1.0) -> None:
    """Makes one of ROOT's palettes current, by its number. 1 is the rainbow of colours 51 to 99."""
    if number == 1:
        return use(range(51, 100))
    if number < _FIRST_NUMBER:
        return use([*range(19, 10, -1), *range(20, 31), 8, *range(31, 41), 9, *range(41, 51)])
    if number - _FIRST_NUMBER >= len(_STOPS):
        raise Error(f"there is no palette {number}; they go up to {max(PALETTES.values())}")
    name = list(_STOPS)[number - _FIRST_NUMBER]
    if (name, alpha) not in _built:
        stops = [(*colours.from_hex(digits)[:3], alpha) for digits in _STOPS[name].split()]
        _built[name, alpha] = gradient([idx / 8 for idx in range(9)], stops, _SIZE)
    use(_built[name, alpha])


def gradient(positions: Sequence[float], stops: Sequence[Rgba], size: int) -> list[int]:
    """Defines `size` colours that pass through `stops` at `positions`. Returns their numbers."""
    first = colours.free_number()
    if len(stops) < 2 or not 0 < size < 2**15 - first:
        raise Error(f"a palette needs two stops, and has room for {2**15 - first - 1} colours")
    for idx in range(size):
        position = idx / size
        upper = min(max(bisect_right(positions, position), 1), len(stops) - 1)
        start, end = positions[upper - 1 : upper + 1]
        fraction = min(max((position - start) / (end - start or 1), 0), 1)
        pairs = zip(stops[upper - 1], stops[upper], strict=True)
        red, green, blue, alpha = (low + fraction * (high - low) for low, high in pairs)
        colours.defined()[first + idx] = (red, green, blue, alpha)
    return list(range(first, first + size))
