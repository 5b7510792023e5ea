//! Writes the XML block of a CRSD file, with the elements in the order of the standard's schema.
//!
//! The only text of the user's that goes in is the channels' names, which are escaped. The time of writing does not,
//! so a task always gives the same bytes.

use super::antenna::{describe_polarisation, polarisations, sequence_id};
use super::geometry::{self, reference_point};
use super::parameters::Parameters;
use super::support::{FLAT, SupportArray};
use crate::Result;
use crate::rfpc::output::nga::blocks::{CLASSIFICATION, RELEASE_INFO};
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::output::nga::element::{element, xy};
use crate::rfpc::output::nga::end::End;
use crate::rfpc::output::nga::scene;
use crate::rfpc::output::stated;
use num_complex::Complex32;
use std::f64::consts::PI;

/// The standard asks that the sample rate be at least so many times the declared bandwidth of the receiver.
const OVERSAMPLING: f64 = 1.1;

pub fn describe(parameters: &Parameters, arrays: &[SupportArray]) -> Result<String> {
    let Parameters { collection, window, antennas, .. } = parameters;
    let reference = collection.task.channels.iter().position(|channel| channel.is_apart()).unwrap_or(0);
    let sensor = element!("SensorName": "Radiant") + &element!("EventName": "SIMULATION");
    let receiver = |channel| parameters.receiver(channel, collection.reference_pulse());
    let crsd = element!("CRSDsar" [r#"xmlns="http://api.nsgreg.nga.mil/schema/crsd/1.0""#]:
        element!("ProductInfo":
            element!("ProductName": "SIMULATION"),
            element!("Classification": CLASSIFICATION),
            element!("ReleaseInfo": RELEASE_INFO),
        ),
        element!("SARInfo":
            element!("CollectType": collection.collect_type()),
            element!("RadarMode": element!("ModeType": collection.mode())),
            stated::parameters(&collection.task),
        ),
        element!("TransmitInfo": sensor),
        element!("ReceiveInfo": sensor),
        global(parameters),
        scene::coordinates(collection, image_area(collection)),
        data(parameters, arrays),
        element!("TxSequence":
            element!("RefTxId": sequence_id(polarisations(&collection.task, reference)[0])),
            element!("TxWFType": "LFM"),
            String::from_iter(antennas.sequences.iter().map(|&sent| sequence(parameters, sent))),
        ),
        element!("Channel":
            element!("RefChId": collection.id(reference)),
            collection.each_channel(|index, id| channel(parameters, index, id)),
        ),
        geometry::describe(parameters, reference)?,
        element!("DwellPolynomials": scene::dwell(collection)),
        element!("SupportArray": String::from_iter(arrays.iter().map(|array| array.element.as_str()))),
        Parameters::describe(),
        antennas.describe(collection, window.waveform.centre_freq_hz, receiver),
    );
    Ok(format!(r#"<?xml version="1.0" encoding="UTF-8"?>{crsd}"#))
}

/// The times of the first and the last pulse.
fn sent_times(collection: &Collection) -> String {
    let [first_s, last_s] = [0, collection.task.pulse_count() - 1].map(|pulse| collection.sent_s(pulse));
    element!("TxTime1": first_s) + &element!("TxTime2": last_s)
}

/// The starts of the first and the last window, and the band. All channels have the same.
fn received(parameters: &Parameters) -> String {
    let [first_s, last_s] =
        [0, parameters.collection.task.pulse_count() - 1].map(|pulse| parameters.receiver(0, pulse).time_s);
    let [low_hz, high_hz] = parameters.band_hz();
    [
        element!("RcvStartTime1": first_s),
        element!("RcvStartTime2": last_s),
        element!("FrcvMin": low_hz),
        element!("FrcvMax": high_hz),
    ]
    .concat()
}

fn global(parameters: &Parameters) -> String {
    let (collection, [low_hz, high_hz]) = (&parameters.collection, parameters.band_hz());
    element!("Global":
        element!("CollectionRefTime": format!("{:.6}", collection.start)),
        scene::vacuum(),
        element!("Transmit": sent_times(collection), element!("FxMin": low_hz), element!("FxMax": high_hz)),
        element!("Receive": received(parameters)),
    )
}

fn image_area(collection: &Collection) -> String {
    let vertex = |(corner, i): (_, usize)| element!("Vertex" [format!(r#"index="{i}""#)]: xy(corner));
    let vertices = String::from_iter(scene::corners(collection).into_iter().zip(1..).map(vertex));
    element!("ImageArea": scene::bounds(collection), element!("Polygon" [r#"size="4""#]: vertices))
}

fn data(Parameters { collection, window, antennas, .. }: &Parameters, arrays: &[SupportArray]) -> String {
    let (pulses, offset) = (collection.task.pulse_count(), &mut 0);
    element!("Data":
        element!("Support":
            element!("NumSupportArrays": arrays.len()),
            String::from_iter(arrays.iter().map(|array| array.describe_size(offset))),
        ),
        element!("Transmit":
            element!("NumBytesPPP": Parameters::pulse_bytes()),
            element!("NumTxSequences": antennas.sequences.len()),
            String::from_iter(antennas.sequences.iter().enumerate().map(|(i, &sent)| element!("TxSequence":
                element!("TxId": sequence_id(sent)),
                element!("NumPulses": pulses),
                element!("PPPArrayByteOffset": i * pulses * Parameters::pulse_bytes()),
            ))),
        ),
        element!("Receive":
            element!("SignalArrayFormat": "CF8"),
            element!("NumBytesPVP": Parameters::vector_bytes()),
            element!("NumCRSDChannels": collection.task.channel_count()),
            collection.each_channel(|channel, id| element!("Channel":
                element!("ChId": id),
                element!("NumVectors": pulses),
                element!("NumSamples": window.sample_count),
                element!("SignalArrayByteOffset": channel * pulses * window.sample_count * size_of::<Complex32>()),
                element!("PVPArrayByteOffset": channel * pulses * Parameters::vector_bytes()),
            )),
        ),
    )
}

/// The pulses that send one polarisation.
fn sequence(parameters: &Parameters, sent: usize) -> String {
    let Parameters { collection, window, length_s, .. } = parameters;
    element!("Parameters":
        element!("Identifier": sequence_id(sent)),
        element!("RefPulseIndex": collection.reference_pulse()),
        element!("FxResponseId": FLAT),
        element!("FxBWFixed": true),
        element!("FxC": window.waveform.centre_freq_hz),
        element!("FxBW": window.waveform.bandwidth_hz),
        element!("TXmtMin": length_s),
        element!("TXmtMax": length_s),
        sent_times(collection),
        element!("TxAPCId": End::Transmitter.id()),
        element!("TxAPATId": sequence_id(sent)),
        element!("TxRefPoint": reference_point(collection)),
        element!("TxPolarization": describe_polarisation(sent)),
        element!("TxRefRadIntensity": parameters.radiant_intensity()),
        element!("TxRadIntErrorStdDev": 0),
        element!("TxRefLAtm": 0),
    )
}

fn channel(parameters: &Parameters, channel: usize, id: String) -> String {
    let Parameters { collection: collection @ Collection { task, .. }, window, antennas, .. } = parameters;
    let ([sent, heard], antenna) = (polarisations(task, channel), antennas.get(End::Receiver(channel)));
    let effective_area_m2 = antenna.peak_gain() * task.radar.wavelength_m().powi(2) / (4.0 * PI);
    element!("Parameters":
        element!("Identifier": id),
        element!("RefVectorIndex": collection.reference_pulse()),
        element!("RefFreqFixed": true),
        element!("FrcvFixed": true),
        element!("SignalNormal": true),
        element!("F0Ref": window.waveform.centre_freq_hz),
        element!("Fs": window.waveform.sample_rate_hz),
        element!("BWInst": window.waveform.sample_rate_hz / OVERSAMPLING),
        received(parameters),
        element!("RcvAPCId": antenna.end.id()),
        element!("RcvAPATId": End::Receiver(channel).id()),
        element!("RcvRefPoint": reference_point(collection)),
        element!("RcvPolarization": describe_polarisation(heard)),
        element!("RcvRefIrradiance": effective_area_m2.recip()),
        element!("RcvIrradianceErrorStdDev": 0),
        element!("RcvRefLAtm": 0),
        element!("PNCRSD": task.noise.map_or(0.0, |noise| noise.power_w)),
        element!("BNCRSD": 1),
        element!("SARImage":
            element!("TxId": sequence_id(sent)),
            element!("RefVectorPulseIndex": collection.reference_pulse()),
            element!("TxPolarization": describe_polarisation(sent)),
            element!("DwellTimes": element!("Polynomials": element!("CODId": id), element!("DwellId": id))),
            image_area(collection),
        ),
    )
}
