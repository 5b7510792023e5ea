//! Writes the XML block of a CPHD file, with the elements in the order of the standard's schema.
//!
//! The only text of the user's that goes in is the channels' names, which are escaped. The time of writing does not,
//! so a task always gives the same bytes.

use super::antenna::AntennaBlock;
use super::geometry;
use super::parameters::{Parameters, band_hz};
use super::swath::Swath;
use crate::rfpc::model::ReceiveWindow;
use crate::rfpc::output::nga::blocks::{CLASSIFICATION, RELEASE_INFO};
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::output::nga::element::{element, xyz};
use crate::rfpc::output::nga::scene::{self, dwell_s};
use crate::rfpc::survey::hull;
use crate::{Error, Result};
use glam::DVec3;
use num_complex::Complex32;

/// `settings` are the Parameters of the CollectionID.
pub fn describe(collection: &Collection, antennas: Option<&AntennaBlock>, settings: &str) -> Result<String> {
    let (parameters, (reference, geometry)) =
        (Parameters::new(collection, antennas), reference_channel(collection)?);
    let swaths =
        Vec::from_iter((0..collection.task.channel_count()).map(|channel| Swath::of(collection, channel)));
    let cphd = element!("CPHD" [r#"xmlns="http://api.nsgreg.nga.mil/schema/cphd/1.1.0""#]:
           identity(collection, settings),
           global(collection, &swaths),
           scene::coordinates(collection, element!("ImageArea": scene::bounds(collection))),
           data(collection, parameters.bytes()),
           channels(collection, reference, antennas, &swaths),
           parameters.describe(),
           element!("Dwell": scene::dwell(collection)),
           reference_geometry(collection, reference, geometry),
           antennas.map(|antennas| antennas.describe(collection)).unwrap_or_default(),
    collection.task.window.map(|window| waveforms(collection, &window)).unwrap_or_default(),
    antennas.map(AntennaBlock::limits).unwrap_or_default(),
       );
    Ok(format!(r#"<?xml version="1.0" encoding="UTF-8"?>{cphd}"#))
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

fn identity(collection: &Collection, settings: &str) -> String {
    element!("CollectionID":
        element!("CollectorName": "Radiant"),
        if collection.is_bistatic() { element!("IlluminatorName": "Radiant") } else { String::new() },
        element!("CoreName": "SIMULATION"),
        element!("CollectType": collection.collect_type()),
        element!("RadarMode": element!("ModeType": collection.mode())),
        element!("Classification": CLASSIFICATION),
        element!("ReleaseInfo": RELEASE_INFO),
        settings,
    )
}

fn global(collection @ Collection { task, start, .. }: &Collection, swaths: &[Swath]) -> String {
    let [first_s, last_s] = [0, task.pulse_count() - 1].map(|pulse| collection.sent_s(pulse));
    let (band_hz, delays_s) =
        (band_hz(task), swaths.iter().map(|swath| swath.delays_s).fold(swaths[0].delays_s, hull));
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
        task.window.map(|_| scene::vacuum()).unwrap_or_default(),
    )
}

fn data(collection: &Collection, parameter_bytes: usize) -> String {
    let (pulses, frequencies) = (collection.task.pulse_count(), collection.task.radar.freq_count);
    element!("Data":
        element!("SignalArrayFormat": "CF8"),
        element!("NumBytesPVP": parameter_bytes),
        element!("NumCPHDChannels": collection.task.channel_count()),
        collection.each_channel(|channel, id| element!("Channel":
            element!("Identifier": id),
            element!("NumVectors": pulses),
            element!("NumSamples": frequencies),
            element!("SignalArrayByteOffset": channel * pulses * frequencies * size_of::<Complex32>()),
            element!("PVPArrayByteOffset": channel * pulses * parameter_bytes),
        )),
        element!("NumSupportArrays": 0),
    )
}

/// The polarisation that a channel sends, and the one that it receives.
fn polarisations(collection: &Collection, channel: usize) -> [&'static str; 2] {
    collection.polarisations(channel).unwrap_or(["UNSPECIFIED"; 2])
}

fn channels(
    collection: &Collection,
    reference: usize,
    antennas: Option<&AntennaBlock>,
    swaths: &[Swath],
) -> String {
    let [low_hz, high_hz] = band_hz(&collection.task);
    let parameters = |channel: usize, id: String| {
        let ([sent, received], Swath { delays_s: [early_s, late_s], is_fixed }) =
            (polarisations(collection, channel), swaths[channel]);
        let waveform =
            collection.task.window.map(|_| element!("TxRcv": element!("TxWFId": id), element!("RcvId": id)));
        element!("Parameters":
            element!("Identifier": id),
            element!("RefVectorIndex": collection.reference_pulse()),
            element!("FXFixed": true),
            element!("TOAFixed": is_fixed),
            element!("SRPFixed": true),
            element!("Polarization": element!("TxPol": sent), element!("RcvPol": received)),
            element!("FxC": low_hz.midpoint(high_hz)),
            element!("FxBW": high_hz - low_hz),
            element!("TOASaved": late_s - early_s),
            element!("DwellTimes": element!("CODId": id), element!("DwellId": id)),
            antennas.map(|antennas| antennas.of_channel(channel)).unwrap_or_default(),
            waveform.unwrap_or_default(),
        )
    };
    element!("Channel":
        element!("RefChId": collection.id(reference)),
        element!("FXFixedCPHD": true),
        element!("TOAFixedCPHD": swaths.iter().all(|swath| swath.is_fixed && swath.delays_s == swaths[0].delays_s)),
        element!("SRPFixedCPHD": true),
        collection.each_channel(parameters),
    )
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

/// The TxRcv element: the pulse and the receiver of each channel, under that channel's name.
fn waveforms(
    collection: &Collection,
    ReceiveWindow { waveform, sample_count, .. }: &ReceiveWindow,
) -> String {
    let (count, chirp_rate) = (collection.task.channel_count(), waveform.chirp_rate_hz_per_s());
    element!("TxRcv":
        element!("NumTxWFs": count),
        collection.each_channel(|channel, id| element!("TxWFParameters":
            element!("Identifier": id),
            element!("PulseLength": waveform.pulse_length_s),
            element!("RFBandwidth": waveform.bandwidth_hz),
            element!("FreqCenter": waveform.centre_freq_hz),
            element!("LFMRate": chirp_rate),
            element!("Polarization": polarisations(collection, channel)[0]),
            element!("Power": waveform.power_w),
        )),
        element!("NumRcvs": count),
        collection.each_channel(|channel, id| element!("RcvParameters":
            element!("Identifier": id),
            element!("WindowLength": *sample_count as f64 / waveform.sample_rate_hz),
            element!("SampleRate": waveform.sample_rate_hz),
            element!("IFFilterBW": waveform.sample_rate_hz),
            element!("FreqCenter": waveform.centre_freq_hz),
            element!("LFMRate": if waveform.is_fmcw() { chirp_rate } else { 0.0 }),
            element!("Polarization": polarisations(collection, channel)[1]),
        )),
    )
}
