"""CPHD files as another program would make them: sarkit writes them, and their signals are summed here."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from lxml import etree
from sarkit import cphd, wgs84

LIGHT = 299_792_458.0
LLH = np.array([-33.9, 151.2, 40.0])
ORIGIN = wgs84.geodetic_to_cartesian(LLH)
TO_ECEF = np.stack([wgs84.east(LLH), wgs84.north(LLH), wgs84.up(LLH)])
TARGETS = np.array([[3.0, -2, 0], [31, 12, 0], [-17, 40, 0]])
AMPLITUDES = np.array([1.0, 2, 1.5]) * np.exp(1j * np.array([0.4, 1.1, -2.3]))
# IAX and IAY, in east, north and up.
IMAGE_AXES = np.array([[0.6, 0.8, 0], [-0.8, 0.6, 0]])
NUMBERS = [
    "TxTime",
    "RcvTime",
    "aFDOP",
    "aFRR1",
    "aFRR2",
    "FX1",
    "FX2",
    "TOA1",
    "TOA2",
    "TDTropoSRP",
    "SC0",
    "SCSS",
]
VECTORS = ["TxPos", "TxVel", "RcvPos", "RcvVel", "SRPPos"]
START = datetime(2025, 6, 1, 12, tzinfo=UTC)
AIRCRAFT = ([-4000.0, 0, 3000], [0.0, 100, 0])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@dataclass
class Channel:
    """Each platform flies a line, and is at its given position halfway through the pulses."""

    name: str = "one"
    count: int = 200
    prf_hz: float = 200
    samples: int = 128
    start_hz: float = 9.5e9
    step_hz: float = 1e6
    transmitter: tuple = AIRCRAFT
    receiver: tuple | None = None
    # The share of the transmitter's velocity that the SRP has.
    srp_speed: float = 0
    # Whether SC0 and SCSS change, whether FX1 and FX2 leave samples out, and which vectors have no SIGNAL.
    hops: bool = False
    padded: bool = False
    silent: tuple = ()
    chirp_rate: float | None = None
    # The sine of half the one-way 3 dB beam along the track, for a stripmap.
    edge: float | None = None
    targets: np.ndarray = field(default_factory=lambda: TARGETS)

    def times(self) -> np.ndarray:
        return np.arange(self.count) / self.prf_hz

    def at(self, platform: tuple | None, times: np.ndarray) -> np.ndarray:
        position, velocity = np.array(platform or self.transmitter)
        return position + (times - self.times().mean())[:, None] * velocity

    def trip(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The delay of a point's echo, and the mean of the two range rates."""
        outward, delay = self.at(None, self.times()) - point, 0
        for _ in range(5):
            back = self.at(self.receiver, self.times() + delay) - point
            delay = (np.linalg.norm(outward, axis=1) + np.linalg.norm(back, axis=1)) / LIGHT
        rates = unit(outward) @ self.transmitter[1] + unit(back) @ (self.receiver or self.transmitter)[1]
        return delay, rates / 2

    def sines(self, point: np.ndarray) -> np.ndarray:
        return unit(point - self.at(None, self.times()))[:, 1]

    def gains(self, point: np.ndarray) -> np.ndarray:
        """The one-way gain, which is also the two-way amplitude. It is 0 in a vector with no signal."""
        gains = 0.5 ** (self.sines(point) / self.edge) ** 2 if self.edge else np.ones(self.count)
        gains[list(self.silent)] = 0
        return gains

    def vectors(self, dtype: np.dtype, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The parameters, and the signal with SGN = -1."""
        times, v = self.times(), np.zeros(self.count, dtype)
        srp = self.at(([5.0, -3, 1], self.srp_speed * np.array(self.transmitter[1])), times)
        srp_delay, srp_rate = self.trip(srp)
        # The troposphere delays every target as it does the SRP, so the samples are without it.
        v["TDTropoSRP"] = 2e-8
        v["TxTime"], v["RcvTime"] = times, times + srp_delay + v["TDTropoSRP"]
        places = [self.at(None, times), self.at(self.receiver, times + srp_delay), srp]
        v["TxPos"], v["RcvPos"], v["SRPPos"] = (ORIGIN + place @ TO_ECEF for place in places)
        v["TxVel"], v["RcvVel"] = (
            self.transmitter[1] @ TO_ECEF,
            (self.receiver or self.transmitter)[1] @ TO_ECEF,
        )
        v["SC0"] = self.start_hz + self.hops * random.uniform(-3e6, 3e6, self.count)
        v["SCSS"] = self.step_hz * (1 + self.hops * np.linspace(-0.02, 0.02, self.count))
        v["FX1"] = v["SC0"] + self.padded * v["SCSS"] * random.uniform(20, 23, self.count)
        v["FX2"] = v["SC0"] + v["SCSS"] * (self.samples - 1 - 4.5 * self.padded)
        v["TOA1"], v["TOA2"] = -0.4 / self.step_hz, 0.4 / self.step_hz
        centre_hz = (v["FX1"] + v["FX2"]) / 2
        if self.chirp_rate:
            v["aFDOP"], v["aFRR2"] = -2 * srp_rate / LIGHT, 2 / (LIGHT * self.chirp_rate)
            v["aFRR1"] = centre_hz * v["aFRR2"]

        hz = v["SC0"] + np.arange(self.samples)[:, None] * v["SCSS"]
        signal = np.zeros(hz.shape, complex)
        for target, amplitude in zip(self.targets, AMPLITUDES):
            delay, rate = self.trip(target)
            cycles = hz * (delay - srp_delay) * (1 + v["aFDOP"])
            cycles += (rate - srp_rate) * (v["aFRR1"] * (hz - centre_hz) + v["aFRR2"] * (hz - centre_hz) ** 2)
            signal += amplitude * self.gains(target) * np.exp(-2j * np.pi * cycles)
        signal[(hz < v["FX1"] - 1) | (hz > v["FX2"] + 1)] = 4
        signal[:, list(self.silent)] = 4
        return v, signal.T


def encoded(signal: np.ndarray, kind: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The samples in a format, and each vector's AmpSF."""
    scale = (
        np.abs(signal).max() / {"CI2": 127, "CI4": 32767, "CF8": 1}[kind] * random.uniform(1, 2, len(signal))
    )
    scaled, stored = signal / scale[:, None], np.zeros(signal.shape, cphd.binary_format_string_to_dtype(kind))
    if kind == "CF8":
        return scaled.astype(np.complex64, order="C"), scale
    stored["real"], stored["imag"] = scaled.real.round(), scaled.imag.round()
    return stored, scale


@dataclass
class File:
    channels: list[Channel] = field(default_factory=lambda: [Channel()])
    version: str = "1.1.0"
    sign: int = -1
    # The SGN that the file states, if that is wrong.
    stated_sign: int | None = None
    kind: str = "CF8"
    is_level: bool = False
    # What tells of a stripmap's beam: "polynomials" or "vectors" of an antenna, "dwell", or nothing.
    beam: str | None = None

    def layout(self, random: np.random.Generator) -> tuple[dict, int]:
        """The PVP element, with its fields in any order, and the words that they take."""
        formats = dict.fromkeys([*NUMBERS, "AmpSF", "Extra"], "F8") | dict.fromkeys(
            VECTORS, "X=F8;Y=F8;Z=F8;"
        )
        formats["SIGNAL"] = "I8"
        for end in ("Tx", "Rcv") if self.beam == "vectors" else ():
            formats |= {
                f"{end}ACX": formats["TxPos"],
                f"{end}ACY": formats["TxPos"],
                f"{end}EB": "DCX=F8;DCY=F8;",
            }
        layout, words = {}, 0
        for name in map(str, random.permutation(list(formats))):
            dtype = cphd.binary_format_string_to_dtype(formats[name])
            entry = {"Offset": words, "Size": dtype.itemsize // 8, "dtype": dtype}
            words += entry["Size"]
            if name == "Extra":
                layout["AddedPVP"] = [entry | {"Name": name}]
            elif name.endswith(("ACX", "ACY", "EB")):
                layout.setdefault("TxAntenna" if name.startswith("Tx") else "RcvAntenna", {})[name] = entry
            else:
                layout[name] = entry
        return layout, words

    def scene(self) -> dict:
        if self.is_level:
            steps = np.radians(wgs84.cartesian_to_geodetic(ORIGIN + IMAGE_AXES @ TO_ECEF) - LLH)[:, :2]
            surface = {"HAE": dict(zip(["uIAXLL", "uIAYLL"], steps))}
        else:
            surface = {"Planar": dict(zip(["uIAX", "uIAY"], IMAGE_AXES @ TO_ECEF))}
        corners = np.array([[-45, -30], [-45, 50], [45, 50], [45, -30]]) @ IMAGE_AXES
        return {
            "EarthModel": "WGS_84",
            "IARP": {"ECF": ORIGIN, "LLH": LLH},
            "ReferenceSurface": surface,
            "ImageArea": {"X1Y1": [-45, -30], "X2Y2": [45, 50]},
            "ImageAreaCornerPoints": wgs84.cartesian_to_geodetic(ORIGIN + corners @ TO_ECEF)[:, :2],
        }

    def frame(self) -> tuple[np.ndarray, np.ndarray, float]:
        """An antenna that is mounted askew and steered back to broadside. Its Y is the axis along the track."""
        broadside, turn = unit(-np.array(self.channels[0].transmitter[0])), 0.05
        y = np.cos(turn) * np.array([0, 1, 0]) + np.sin(turn) * broadside
        return np.cross([0, 1, 0], broadside) @ TO_ECEF, y @ TO_ECEF, np.sin(turn)

    def antenna(self) -> dict:
        # Where the vectors have the pointing, the polynomials are off.
        (x, y, steering), off = self.frame(), 0.1 * (self.beam == "vectors")
        gain = np.zeros((3, 3))
        gain[2, 0], gain[0, 2] = 10 * np.log10(0.5) / np.array([0.2, self.channels[0].edge]) ** 2
        flat = {"GainPoly": np.zeros((1, 1)), "PhasePoly": np.zeros((1, 1))}
        pattern = {"Identifier": "p", "FreqZero": 9.5e9, "Array": flat | {"GainPoly": gain}, "Element": flat}
        return {
            **dict.fromkeys(["NumACFs", "NumAPCs", "NumAntPats"], 1),
            "AntCoordFrame": [{"Identifier": "f", "XAxisPoly": x[None], "YAxisPoly": y[None]}],
            "AntPhaseCenter": [{"Identifier": "c", "ACFId": "f", "APCXYZ": np.zeros(3)}],
            "AntPattern": [pattern | {"EB": {"DCXPoly": [0.0], "DCYPoly": [steering + off]}}],
        }

    def dwell(self) -> dict:
        first = self.channels[0]
        centre, length = np.array([[first.times().mean(), 0], [0, 0]]), first.times()[-1]
        if self.beam == "dwell":
            centre[1, 0], centre[0, 1] = IMAGE_AXES[:, 1] / first.transmitter[1][1]
            length = 2 * first.edge * np.linalg.norm(first.transmitter[0]) / first.transmitter[1][1]
        return {
            "NumCODTimes": 1,
            "CODTime": [{"Identifier": "d", "CODTimePoly": centre}],
            "NumDwellTimes": 1,
            "DwellTime": [{"Identifier": "d", "DwellTimePoly": np.array([[length]])}],
        }

    def describe(self, layout: dict, words: int) -> etree._ElementTree:
        first, has_antenna = self.channels[0], self.beam in ("polynomials", "vectors")
        sizes, offsets = [], np.zeros(2, int)
        # The arrays lie in the reverse of the channels' order.
        for channel in reversed(self.channels):
            size = {"Identifier": channel.name, "NumVectors": channel.count, "NumSamples": channel.samples}
            sizes.insert(0, size | dict(zip(["SignalArrayByteOffset", "PVPArrayByteOffset"], offsets)))
            offsets = offsets + channel.count * np.array([channel.samples * int(self.kind[2]), 8 * words])
        ids = (
            {"Antenna": {"TxAPCId": "c", "TxAPATId": "p", "RcvAPCId": "c", "RcvAPATId": "p"}}
            if has_antenna
            else {}
        )
        parameters = [
            {
                "Identifier": channel.name,
                "RefVectorIndex": channel.count // 2,
                **dict.fromkeys(["FXFixed", "TOAFixed", "SRPFixed"], False),
                "Polarization": {"TxPol": "V", "RcvPol": "V"},
                "FxC": channel.start_hz + channel.step_hz * channel.samples / 2,
                "FxBW": channel.step_hz * channel.samples,
                "TOASaved": 0.8 / channel.step_hz,
                "DwellTimes": {"CODId": "d", "DwellId": "d"},
                **ids,
            }
            for channel in self.channels
        ]
        namespace = f"http://api.nsgreg.nga.mil/schema/cphd/{self.version}"
        root = etree.Element(f"{{{namespace}}}CPHD", nsmap={"n": namespace})
        cphd.ElementWrapper(root).from_dict(
            {
                "CollectionID": {
                    "CollectorName": "Peer",
                    "CoreName": "TEST",
                    "CollectType": "BISTATIC" if first.receiver else "MONOSTATIC",
                    "RadarMode": {"ModeType": "STRIPMAP" if first.edge else "SPOTLIGHT"},
                    "Classification": "UNCLASSIFIED",
                    "ReleaseInfo": "UNRESTRICTED",
                },
                "Global": {
                    "DomainType": "FX",
                    "SGN": self.stated_sign or self.sign,
                    "Timeline": {"CollectionStart": START, "TxTime1": 0.0, "TxTime2": first.times()[-1]},
                    "FxBand": {"FxMin": 1e9, "FxMax": 1e10},
                    "TOASwath": {"TOAMin": -0.4 / first.step_hz, "TOAMax": 0.4 / first.step_hz},
                },
                "SceneCoordinates": self.scene(),
                "Data": {
                    "SignalArrayFormat": self.kind,
                    "NumBytesPVP": 8 * words,
                    "NumCPHDChannels": len(sizes),
                    "Channel": sizes,
                    "NumSupportArrays": 0,
                },
                "Channel": {
                    "RefChId": first.name,
                    **dict.fromkeys(["FXFixedCPHD", "TOAFixedCPHD", "SRPFixedCPHD"], False),
                    "Parameters": parameters,
                },
                "PVP": layout,
                "Dwell": self.dwell(),
                **({"Antenna": self.antenna()} if has_antenna else {}),
            }
        )
        return root.getroottree()

    def write(self, path: Path) -> None:
        random = np.random.default_rng(16)
        xml = self.describe(*self.layout(random))
        arrays = [channel.vectors(cphd.get_pvp_dtype(xml), random) for channel in self.channels]
        cphd.ElementWrapper(xml.getroot())["ReferenceGeometry"] = cphd.compute_reference_geometry(
            xml, arrays[0][0]
        )
        etree.indent(xml)
        schema = cphd.VERSION_INFO[etree.QName(xml.getroot()).namespace]["schema"]
        etree.XMLSchema(file=str(schema)).assertValid(xml)
        with path.open("wb") as file, cphd.Writer(file, cphd.Metadata(xmltree=xml)) as writer:
            for channel, (vectors, signal) in zip(self.channels, arrays):
                stored, vectors["AmpSF"] = encoded(
                    signal if self.sign < 0 else signal.conj(), self.kind, random
                )
                vectors["SIGNAL"] = 1
                for end in ("Tx", "Rcv") if self.beam == "vectors" else ():
                    vectors[f"{end}ACX"], vectors[f"{end}ACY"], vectors[f"{end}EB"][:, 1] = self.frame()
                for name in [*NUMBERS, *VECTORS, "AmpSF", "SIGNAL"]:
                    vectors[name][list(channel.silent)] = 0 if name == "SIGNAL" else np.nan
                writer.write_signal(channel.name, stored)
                writer.write_pvp(channel.name, vectors)
