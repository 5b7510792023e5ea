//! Writes a SICD's XML, with the elements in the order of the standard's schema.
//!
//! Names from a task or a file are escaped. The time of writing does not go in, so a command always gives the same bytes.

use super::plan::{Direction, Plan};
use super::radiometry::Radiometry;
use crate::rfpc::earth::Geodetic;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::focus::echo::Identity;
use crate::rfpc::focus::window::Window;
use crate::rfpc::output::nga::blocks::CLASSIFICATION;
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::output::nga::element::{element, polynomial, surface, xyz};
use crate::rfpc::output::nga::platform::{bearing_deg, slant_angles_deg};
use crate::rfpc::output::nga::scene::lat_lon;
use crate::rfpc::survey::Interval;
use jiff::{SignedDuration, Timestamp};
use quick_xml::escape::escape;

pub const NAMESPACE: &str = "urn:SICD:1.3.0";

/// The outline has so many vertices on each side. Readers bound the spectrum from them, and it is not extreme at the corners.
const SIDE_VERTICES: usize = 4;

/// Pulses have one rate if each is within this share of an interval of it. It is a margin for rounded times.
const EVEN: f64 = 1e-3;

/// What the XML is made from.
pub struct Description<'a> {
    pub collection: &'a Collection,
    pub channel: &'a Channel<'a>,
    /// The channel's.
    pub number: usize,
    pub identity: Identity<'a>,
    pub plan: &'a Plan,
    pub radiometry: Option<&'a Radiometry>,
}

impl Description<'_> {
    pub fn xml(&self) -> String {
        let sicd = element!("SICD" [format!(r#"xmlns="{NAMESPACE}""#)]:
            self.identity(),
            element!("ImageCreation": element!("Application": "Radiant ", env!("CARGO_PKG_VERSION"))),
            self.image(),
            self.place(),
            self.grid(),
            self.timeline(),
            self.position(),
            self.radar_and_formation(),
            self.geometry(),
            self.radiometry.map(radiometric).unwrap_or_default(),
        );
        format!(r#"<?xml version="1.0" encoding="UTF-8"?>{sicd}"#)
    }

    /// The date from which the file's times count.
    pub fn start(&self) -> Timestamp {
        let later = SignedDuration::from_micros((self.plan.flight.start_s * 1e6).round() as i64);
        self.collection.start.checked_add(later).unwrap_or(Timestamp::MAX)
    }

    /// Pixels around the image, each as its row and column, clockwise from the first.
    fn outline(&self) -> Vec<[usize; 2]> {
        let [bottom, right] = self.plan.directions.each_ref().map(|direction| direction.count - 1);
        let corners = [[0, 0], [0, right], [bottom, right], [bottom, 0], [0, 0]];
        let vertex = |i: usize| {
            let (side, step) = (&corners[i / SIDE_VERTICES..], i % SIDE_VERTICES);
            [0, 1].map(|axis| (side[0][axis] * (SIDE_VERTICES - step) + side[1][axis] * step) / SIDE_VERTICES)
        };
        (0..4 * SIDE_VERTICES).map(vertex).collect()
    }

    fn geodetic(&self, pixel: [usize; 2]) -> Geodetic {
        self.plan.plane.geodetic(self.plan.place(pixel), &self.collection.frame)
    }

    /// Where the outline's corners are.
    pub fn corners(&self) -> [Geodetic; 4] {
        std::array::from_fn(|i| self.geodetic(self.outline()[i * SIDE_VERTICES]))
    }

    /// An echo that was not simulated from the task keeps what its file says.
    fn identity(&self) -> String {
        let Identity { collector, collection, classification, mode, .. } = self.identity;
        let is_ours = self.collection.task.has_targets();
        let name = |stated: Option<&str>, ours: &str| {
            let name = if is_ours { ours } else { stated.unwrap_or("UNKNOWN") };
            escape(name.replace(char::is_control, " ")).into_owned()
        };
        let mode =
            mode.filter(|mode| !is_ours && ["SPOTLIGHT", "STRIPMAP", "DYNAMIC STRIPMAP"].contains(mode));
        element!("CollectionInfo":
            element!("CollectorName": name(collector, "Radiant")),
            element!("CoreName": name(collection, "SIMULATION")),
            element!("CollectType": "MONOSTATIC"),
            element!("RadarMode": element!("ModeType": mode.unwrap_or(self.collection.mode()))),
            element!("Classification": name(classification.or(Some(CLASSIFICATION)), CLASSIFICATION)),
            parameter("Channel", self.collection.id(self.number)),
        )
    }

    fn image(&self) -> String {
        let [rows, columns] = &self.plan.directions;
        let size = element!("NumRows": rows.count) + &element!("NumCols": columns.count);
        element!("ImageData":
            element!("PixelType": "RE32F_IM32F"),
            size,
            element!("FirstRow": 0),
            element!("FirstCol": 0),
            element!("FullImage": size),
            element!("SCPPixel": row_column([rows.scp, columns.scp])),
            list("ValidData", "Vertex", self.outline().into_iter().map(row_column)),
        )
    }

    fn place(&self) -> String {
        let scp = self.collection.frame.geodetic(self.plan.plane.scp);
        let corner = |(name, place)| element!("ICP" [format!(r#"index="{name}""#)]: lat_lon(place));
        let corners = ["1:FRFC", "2:FRLC", "3:LRLC", "4:LRFC"].into_iter().zip(self.corners()).map(corner);
        element!("GeoData":
            element!("EarthModel": "WGS_84"),
            element!("SCP":
                element!("ECF": xyz(self.plan.platform.scene_ecef)),
                element!("LLH": lat_lon(scp), element!("HAE": scp.height_m)),
            ),
            element!("ImageCorners": corners.collect::<String>()),
            list("ValidData", "Vertex", self.outline().into_iter().map(|pixel| lat_lon(self.geodetic(pixel)))),
        )
    }

    fn grid(&self) -> String {
        element!("Grid":
            element!("ImagePlane": "SLANT"),
            element!("Type": "XRGYCR"),
            surface("TimeCOAPoly", &self.plan.plane.centre_s.terms()),
            element!("Row": self.direction(0)),
            element!("Col": self.direction(1)),
        )
    }

    fn direction(&self, axis: usize) -> String {
        let Direction { spacing_m, bandwidth, carrier, centre, response, .. } = &self.plan.directions[axis];
        let centres = self.outline().into_iter().map(|pixel| centre.at(self.plan.place(pixel)));
        let reach: Interval =
            centres.flat_map(|centre| [-0.5, 0.5].map(|end| centre + end * bandwidth)).collect();
        // A spectrum that wraps around has the whole of what the pixels sample.
        let edge = 0.5 / spacing_m;
        let [low, high] =
            reach.ends().filter(|&[low, high]| -edge <= low && high <= edge).unwrap_or([-edge, edge]);
        let weights = response
            .weights
            .as_ref()
            .map(|weights| list("WgtFunct", "Wgt", weights.iter().map(f64::to_string)));
        [
            element!("UVectECF": xyz(self.collection.frame.axes() * self.plan.plane.axes[axis])),
            element!("SS": spacing_m),
            element!("ImpRespWid": response.width_m),
            element!("Sgn": -1),
            element!("ImpRespBW": bandwidth),
            element!("KCtr": carrier),
            element!("DeltaK1": low),
            element!("DeltaK2": high),
            surface("DeltaKCOAPoly", &centre.terms()),
            response.window.map(|window| element!("WgtType": window_name(window))).unwrap_or_default(),
            weights.unwrap_or_default(),
        ]
        .concat()
    }

    /// The file's time at which one of the task's pulses leaves. Rounding may not make it negative.
    fn sent_s(&self, pulse: usize) -> f64 {
        (self.collection.sent_s(pulse) - self.plan.flight.start_s).max(0.0)
    }

    fn timeline(&self) -> String {
        let count = self.channel.pulse_count();
        let (first_s, last_s) = (self.sent_s(0), self.sent_s(count - 1));
        let prf_hz = (count - 1) as f64 / (last_s - first_s);
        let is_even =
            (0..count).all(|pulse| ((self.sent_s(pulse) - first_s) * prf_hz - pulse as f64).abs() <= EVEN);
        let end_s = last_s + prf_hz.recip();
        let intervals = [
            element!("TStart": first_s),
            element!("TEnd": end_s),
            element!("IPPStart": 0),
            element!("IPPEnd": count - 1),
            polynomial("IPPPoly", [-first_s * prf_hz, prf_hz]),
        ];
        element!("Timeline":
            element!("CollectStart": format!("{:.6}", self.start())),
            element!("CollectDuration": end_s),
            if is_even { list("IPP", "Set", [intervals.concat()].into_iter()) } else { String::new() },
        )
    }

    fn position(&self) -> String {
        let (frame, arp) = (self.collection.frame, &self.plan.flight.arp.0);
        let terms =
            || [frame.to_ecef(arp[0])].into_iter().chain(arp[1..].iter().map(|&term| frame.axes() * term));
        let axes = [0, 1, 2].map(|axis| polynomial(["X", "Y", "Z"][axis], terms().map(|term| term[axis])));
        element!("Position": element!("ARPPoly": axes.concat()))
    }

    fn radar_and_formation(&self) -> String {
        let (count, [first, last]) = (self.channel.freq_count() as f64, self.plan.used);
        // Each frequency stands for a step of the band.
        let edges =
            (first..=last).map(|pulse| self.channel.band_hz(pulse)).flat_map(|[first_hz, step_hz]| {
                [first_hz - step_hz.min(first_hz) / 2.0, first_hz + step_hz * (count - 0.5)]
            });
        let [low_hz, high_hz] = edges.collect::<Interval>().ends().unwrap_or_default();
        let letters = self.collection.polarisations(self.number);
        let both = letters.map_or("UNKNOWN".into(), |letters| letters.join(":"));
        let radar = element!("RadarCollection":
            element!("TxFrequency": element!("Min": low_hz), element!("Max": high_hz)),
            element!("TxPolarization": letters.map_or("UNKNOWN", |[sent, _]| sent)),
            list("RcvChannels", "ChanParameters", [element!("TxRcvPolarization": both)].into_iter()),
        );
        // Calibration takes the antenna's pattern out of each pixel.
        let undone = [
            element!("STBeamComp": "NO"),
            element!("ImageBeamComp": if self.radiometry.is_some() { "SV" } else { "NO" }),
            element!("AzAutofocus": "NO"),
            element!("RgAutofocus": "NO"),
        ];
        radar
            + &element!("ImageFormation":
                element!("RcvChanProc": element!("NumChanProc": 1), element!("ChanIndex": 1)),
                element!("TxRcvPolarizationProc": both),
                element!("TStartProc": self.sent_s(first)),
                element!("TEndProc": self.sent_s(last)),
                element!("TxFrequencyProc": element!("MinProc": low_hz), element!("MaxProc": high_hz)),
                element!("ImageFormAlgo": "OTHER"),
                undone.concat(),
                element!("Processing": element!("Type": "Backprojection"), element!("Applied": true)),
            )
    }

    fn geometry(&self) -> String {
        let Plan { platform, plane, .. } = self.plan;
        let [twist_deg, slope_deg, layover_deg] =
            slant_angles_deg(platform.to_antenna, platform.slant_normal());
        let acceleration = plane.velocity.derivative().at(platform.state.time_s);
        element!("SCPCOA":
            element!("SCPTime": platform.state.time_s),
            element!("ARPPos": xyz(platform.state.position)),
            element!("ARPVel": xyz(platform.state.velocity)),
            element!("ARPAcc": xyz(self.collection.frame.axes() * acceleration)),
            element!("SideOfTrack": platform.side()),
            element!("SlantRange": platform.range_m()),
            element!("GroundRange": platform.ground_range_m()),
            element!("DopplerConeAng": platform.cone_deg()),
            element!("GrazeAng": 90.0 - platform.incidence_deg()),
            element!("IncidenceAng": platform.incidence_deg()),
            element!("TwistAng": twist_deg),
            element!("SlopeAng": slope_deg),
            element!("AzimAng": bearing_deg(platform.to_antenna)),
            element!("LayoverAng": layover_deg),
        )
    }
}

fn radiometric(Radiometry { factors, .. }: &Radiometry) -> String {
    element!("Radiometric": String::from_iter(factors.iter().map(|(name, sheet)| surface(name, &sheet.terms()))))
}

/// An element that counts and numbers its items.
fn list(name: &str, item: &str, contents: impl ExactSizeIterator<Item = String>) -> String {
    let size = format!(r#"size="{}""#, contents.len());
    let items = contents.zip(1..).map(|(content, i)| element!(item [format!(r#"index="{i}""#)]: content));
    element!(name [size]: items.collect::<String>())
}

fn row_column([row, column]: [usize; 2]) -> String {
    element!("Row": row) + &element!("Col": column)
}

fn parameter(name: &str, value: impl ToString) -> String {
    element!("Parameter" [format!(r#"name="{name}""#)]: value)
}

/// A window under the name and the parameters by which NGA's sarpy knows it.
fn window_name(window: Window) -> String {
    let (name, parameters) = match window {
        Window::None => ("UNIFORM", String::new()),
        Window::Taylor => ("TAYLOR", parameter("NBAR", 4) + &parameter("SLL", -35)),
        Window::Hamming => ("HAMMING", parameter("COEFFICIENT", 0.54)),
        Window::Hann => ("HANNING", String::new()),
    };
    element!("WindowName": name) + &parameters
}
