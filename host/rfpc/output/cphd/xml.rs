//! Writes the XML block of a CPHD file, with the elements in the order of the standard's schema.
//!
//! The only text of the user's that goes in is the channels' names, which are escaped. The time of writing does not,
//! so a task always gives the same bytes.

use super::antenna::AntennaBlock;
use super::collection::Collection;
use super::element::{constant, element, xyz};
use super::geometry;
use super::parameters::Parameters;
use crate::rfpc::earth::Geodetic;
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use num_complex::Complex32;
use quick_xml::escape::escape;

/// The file's header repeats these two.
pub const CLASSIFICATION: &str = "UNCLASSIFIED";
pub const RELEASE_INFO: &str = "UNRESTRICTED";

/// The radar's mode, if its beam is steered along the track.
pub const STEERED_MODE: &str = "DYNAMIC STRIPMAP";

/// The mode otherwise.
pub fn plain_mode(collection: &Collection) -> &'static str {
    if collection.is_spotlight() { "SPOTLIGHT" } else { "STRIPMAP" }
}

pub fn describe(collection: &Collection, antennas: Option<&AntennaBlock>) -> Result<String> {
    let (parameters, (reference, geometry)) =
        (Parameters::new(collection, antennas), reference_channel(collection)?);
    let cphd = element!("CPHD" [r#"xmlns="http://api.nsgreg.nga.mil/schema/cphd/1.1.0""#]:
        identity(collection),
        global(collection, [0, collection.task.pulse_count() - 1].map(|pulse| collection.sent_s(pulse))),
        scene_coordinates(collection),
        data(collection, parameters.bytes()),
        channels(collection, reference, antennas),
        parameters.describe(),
        dwell(collection),
        reference_geometry(collection, reference, geometry),
        antennas.map(|antennas| antennas.describe(collection)).unwrap_or_default(),
    );
    Ok(format!(r#"<?xml version="1.0" encoding="UTF-8"?>{cphd}"#))
}

/// The name of a channel, and of its dwell polynomials.
fn id(Collection { task, .. }: &Collection, channel: usize) -> String {
    escape(task.channel_names().nth(channel).unwrap_or("1")).into()
}

/// What `describe` makes of each channel's number and name, one after another.
fn each_channel(collection: &Collection, describe: impl Fn(usize, String) -> String) -> String {
    (0..collection.task.channel_count()).map(|channel| describe(channel, id(collection, channel))).collect()
}

fn is_bistatic(Collection { task, .. }: &Collection) -> bool {
    task.channels.iter().any(|channel| channel.is_apart())
}

/// The channel whose geometry the file gives, and that geometry. In a bistatic collection, it is the first channel
/// whose receiver is apart from the transmitter, and whose angles the standard can hold.
fn reference_channel(collection: &Collection) -> Result<(usize, String)> {
    let (task, pulse) = (&collection.task, collection.reference_pulse());
    let describe = |channel| match geometry::bistatic(collection, &collection.vector(channel, pulse)) {
        Ok(geometry) => Ok((channel, geometry)),
        Err(error) => Err(Error::Input(task.of_channels(|other| other == channel, error.to_string()))),
    };
    let apart = (0..task.channel_count()).filter(|&channel| task.channels[channel].is_apart());
    let bistatic = apart.map(describe).min_by_key(Result::is_err);
    bistatic.unwrap_or_else(|| Ok((0, geometry::monostatic(collection, &collection.vector(0, pulse))?)))
}

fn identity(collection: &Collection) -> String {
    element!("CollectionID":
        element!("CollectorName": "Radiant"),
        if is_bistatic(collection) { element!("IlluminatorName": "Radiant") } else { String::new() },
        element!("CoreName": "SIMULATION"),
        element!("CollectType": if is_bistatic(collection) { "BISTATIC" } else { "MONOSTATIC" }),
        element!("RadarMode": element!("ModeType": if collection.is_steered { STEERED_MODE } else { plain_mode(collection) })),
        element!("Classification": CLASSIFICATION),
        element!("ReleaseInfo": RELEASE_INFO),
    )
}

fn global(Collection { start, band_hz, delays_s, .. }: &Collection, [first_s, last_s]: [f64; 2]) -> String {
    element!("Global":
        element!("DomainType": "FX"),
        element!("SGN": -1),
        element!("Timeline":
            element!("CollectionStart": format!("{start:.6}")),
            element!("TxTime1": first_s),
            element!("TxTime2": last_s),
        ),
        element!("FxBand": element!("FxMin": band_hz[0]), element!("FxMax": band_hz[1])),
        element!("TOASwath": element!("TOAMin": delays_s[0]), element!("TOAMax": delays_s[1])),
    )
}

fn scene_coordinates(
    &Collection { scene, scene_ecef, pixel_m, pixels: [first, last], .. }: &Collection,
) -> String {
    let (low, high) = ((first.as_dvec2() - 0.5) * pixel_m, (last.as_dvec2() + 0.5) * pixel_m);
    let clockwise = [low, low.with_y(high.y), high, high.with_y(low.y)].into_iter().zip(1..);
    let corners = clockwise
        .map(|(corner, i)| element!("IACP" [format!(r#"index="{i}""#)]: lat_lon(scene.geodetic(corner.extend(0.0)))));
    let xy = |place: DVec2| element!("X": place.x) + &element!("Y": place.y);
    let count = last - first + 1;
    element!("SceneCoordinates":
        element!("EarthModel": "WGS_84"),
        element!("IARP":
            element!("ECF": xyz(scene_ecef)),
            element!("LLH": lat_lon(scene.origin()), element!("HAE": scene.origin().height_m)),
        ),
        element!("ReferenceSurface":
            element!("Planar": element!("uIAX": xyz(scene.axes().x_axis)), element!("uIAY": xyz(scene.axes().y_axis))),
        ),
        element!("ImageArea": element!("X1Y1": xy(low)), element!("X2Y2": xy(high))),
        element!("ImageAreaCornerPoints": corners.collect::<String>()),
        element!("ImageGrid":
            element!("IARPLocation": element!("Line": -first.x), element!("Sample": -first.y)),
            element!("IAXExtent":
                element!("LineSpacing": pixel_m), element!("FirstLine": 0), element!("NumLines": count.x),
            ),
            element!("IAYExtent":
                element!("SampleSpacing": pixel_m), element!("FirstSample": 0), element!("NumSamples": count.y),
            ),
        ),
    )
}

fn data(collection: &Collection, parameter_bytes: usize) -> String {
    let (pulses, frequencies) = (collection.task.pulse_count(), collection.task.radar.freq_count);
    element!("Data":
        element!("SignalArrayFormat": "CF8"),
        element!("NumBytesPVP": parameter_bytes),
        element!("NumCPHDChannels": collection.task.channel_count()),
        each_channel(collection, |channel, id| element!("Channel":
            element!("Identifier": id),
            element!("NumVectors": pulses),
            element!("NumSamples": frequencies),
            element!("SignalArrayByteOffset": channel * pulses * frequencies * size_of::<Complex32>()),
            element!("PVPArrayByteOffset": channel * pulses * parameter_bytes),
        )),
        element!("NumSupportArrays": 0),
    )
}

fn channels(collection: &Collection, reference: usize, antennas: Option<&AntennaBlock>) -> String {
    let Collection { band_hz: [low_hz, high_hz], delays_s: [early_s, late_s], .. } = *collection;
    let parameters = |channel: usize, id: String| {
        let polarisation = collection.task.channels[channel].polarisation;
        let [sent, received] =
            polarisation.map_or(["UNSPECIFIED"; 2], |known| known.indices().map(|i| ["H", "V"][i]));
        element!("Parameters":
            element!("Identifier": id),
            element!("RefVectorIndex": collection.reference_pulse()),
            element!("FXFixed": true),
            element!("TOAFixed": true),
            element!("SRPFixed": true),
            element!("Polarization": element!("TxPol": sent), element!("RcvPol": received)),
            element!("FxC": low_hz.midpoint(high_hz)),
            element!("FxBW": high_hz - low_hz),
            element!("TOASaved": late_s - early_s),
            element!("DwellTimes": element!("CODId": id), element!("DwellId": id)),
            antennas.map(|antennas| antennas.of_channel(channel)).unwrap_or_default(),
        )
    };
    element!("Channel":
        element!("RefChId": id(collection, reference)),
        element!("FXFixedCPHD": true),
        element!("TOAFixedCPHD": true),
        element!("SRPFixedCPHD": true),
        each_channel(collection, parameters),
    )
}

/// The centre and the length of the time for which a channel sees a point. It is given as the whole collection
/// everywhere.
fn dwell_s(collection: &Collection, channel: usize) -> [f64; 2] {
    let [first_s, last_s] = [0, collection.task.pulse_count() - 1]
        .map(|pulse| collection.vector(channel, pulse).reference_s(collection.scene_ecef));
    [first_s.midpoint(last_s), last_s - first_s]
}

fn dwell(collection: &Collection) -> String {
    let times = [(0, "CODTime"), (1, "DwellTime")].map(|(i, name)| {
        let count = format!("Num{name}s");
        let time = |channel, id: String| {
            element!(name: element!("Identifier": id), constant(&format!("{name}Poly"), dwell_s(collection, channel)[i]))
        };
        element!(count: collection.task.channel_count()) + &each_channel(collection, time)
    });
    element!("Dwell": times.concat())
}

fn reference_geometry(collection: &Collection, channel: usize, geometry: String) -> String {
    let (vector, [centre_s, length_s]) =
        (collection.vector(channel, collection.reference_pulse()), dwell_s(collection, channel));
    element!("ReferenceGeometry":
        element!("SRP": element!("ECF": xyz(collection.scene_ecef)), element!("IAC": xyz(DVec3::ZERO))),
        element!("ReferenceTime": vector.reference_s(collection.scene_ecef)),
        element!("SRPCODTime": centre_s),
        element!("SRPDwellTime": length_s),
        geometry,
    )
}

fn lat_lon(place: Geodetic) -> String {
    element!("Lat": place.lat_deg) + &element!("Lon": place.lon_deg)
}
