//! Where a file's scene is, and what else holds for all its channels.

use super::xml::{Element, finite, shown};
use crate::error::require;
use crate::rfpc::earth::{Frame, Geodetic};
use crate::rfpc::focus::echo::Identity;
use crate::rfpc::model::{Rectangle, is_position};
use crate::rfpc::terrain::MAX_REACH_M;
use crate::{Error, Result};
use glam::{DVec2, DVec3, Vec3Swizzles};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

/// The image area's surface, on which the standards give places as IAX and IAY.
pub struct Scene {
    /// East, north and up at the image area's reference point (IARP), or at an origin that was given.
    pub frame: Frame,
    iarp: Geodetic,
    /// In IAX and IAY.
    pub area: Rectangle,
    surface: Surface,
}

/// What a metre of IAX and of IAY adds.
enum Surface {
    /// To a position in the frame.
    Planar([DVec3; 2]),
    /// To the latitude and the longitude, in radians, at the IARP's height.
    Level([DVec2; 2]),
}

impl Scene {
    pub fn read(xml: &Element, origin: Option<Frame>) -> Result<Self> {
        let scene = xml.get("SceneCoordinates")?;
        let iarp = Geodetic::from_ecef(scene.xyz("IARP/ECF")?);
        iarp.check().map_err(|error| error.at("its IARP/ECF"))?;
        let (frame, surface) = (origin.unwrap_or_else(|| Frame::new(iarp)), scene.get("ReferenceSurface")?);
        require!(
            frame.local(iarp).length() <= MAX_REACH_M,
            "the origin must be within {} km of its IARP, which is at latitude {:.5}, longitude {:.5}",
            MAX_REACH_M / 1e3,
            iarp.lat_deg,
            iarp.lon_deg
        );
        let surface = match surface.find("HAE") {
            Some(level) => {
                let [x, y] = ["uIAXLL", "uIAYLL"].map(|name| level.pair(name, ["Lat", "Lon"]));
                Surface::Level([x?, y?])
            }
            None => {
                let [x, y] = ["Planar/uIAX", "Planar/uIAY"].map(|name| surface.xyz(name));
                Surface::Planar([x?, y?].map(|axis| frame.axes().transpose() * axis))
            }
        };
        let [low, high] = ["ImageArea/X1Y1", "ImageArea/X2Y2"].map(|name| scene.pair(name, ["X", "Y"]));
        let scene = Self { frame, iarp, area: Rectangle::around([low?, high?]), surface };
        require!(
            scene.area.corners().into_iter().all(|corner| is_position(scene.position(corner))),
            "its ImageArea must lie within 1e10 m of its IARP"
        );
        Ok(scene)
    }

    /// The position of a place of the surface.
    pub fn position(&self, place: DVec2) -> DVec3 {
        match self.surface {
            Surface::Planar([x, y]) => self.frame.local(self.iarp) + x * place.x + y * place.y,
            Surface::Level([x, y]) => {
                let (iarp, turn) = (self.iarp, (x * place.x + y * place.y).map(f64::to_degrees));
                let (lat_deg, lon_deg) = (iarp.lat_deg + turn.x, iarp.lon_deg + turn.y);
                self.frame.local(Geodetic { lat_deg, lon_deg, ..iarp })
            }
        }
    }

    /// The x and y that hold the image area.
    pub fn extent(&self) -> Rectangle {
        Rectangle::around(self.area.corners().map(|corner| self.position(corner).xy()))
    }
}

/// The element that says what kind of collection a file has: CPHD's CollectionID, or CRSD's SARInfo. In a file that
/// Radiant wrote, its Parameters have the task's settings for which the standards have no field.
#[derive(Clone, Copy)]
pub struct Info<'a>(pub &'a Element);

impl<'a> Info<'a> {
    pub fn is_monostatic(self) -> bool {
        self.0.text("CollectType").is_ok_and(|kind| kind == "MONOSTATIC")
    }

    pub fn mode(self) -> &'a str {
        self.0.text("RadarMode/ModeType").unwrap_or_default()
    }

    /// Another program may use the same names otherwise, so the settings count only beside one that is Radiant's own.
    pub fn setting(self, name: &str) -> Option<&'a str> {
        self.0.parameter(crate::rfpc::output::SIMULATOR).and(self.0.parameter(name))
    }

    /// The file's XML has its collector, its collection and its classification at these paths.
    pub fn identity(self, xml: &'a Element, paths: [&str; 3]) -> Identity<'a> {
        let [collector, collection, classification] = paths.map(|path| xml.text(path).ok());
        let amplitude = self.word("amplitude").ok().flatten();
        Identity { collector, collection, classification, mode: Some(self.mode()), amplitude }
    }

    pub fn number(self, name: &str) -> Result<Option<f64>> {
        self.parsed(name, finite)
    }

    /// A setting that is one of a task file's words.
    pub fn word<T: DeserializeOwned>(self, name: &str) -> Result<Option<T>> {
        self.parsed(name, |text| serde_json::from_value(text.into()).ok())
    }

    fn parsed<T>(self, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let wrong =
            |text| Error::Input(format!("its Parameter `{name}` is {}, which no task has", shown(text)));
        self.setting(name).map(|text| parse(text).ok_or_else(|| wrong(text))).transpose()
    }
}

/// The date in an element. One with no time zone is in UTC, as the standards have it.
pub fn date(xml: &Element, path: &str) -> Result<Timestamp> {
    let text = xml.text(path)?;
    text.parse()
        .or_else(|_| format!("{text}Z").parse())
        .map_err(|_| xml.wrong(path, "must be a date and a time"))
}
