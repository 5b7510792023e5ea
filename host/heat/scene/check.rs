//! The doctor's check of the kernels that scenes use.

use super::conduction::Conduction;
use super::model::Scene;
use crate::cuda::Device;
use crate::heat::steady::worst_difference;
use crate::{Backend, Error, Result};

/// Takes two steps from the steady state of a rod in soil, and compares with the CPU.
pub(crate) fn check(device: &Device) -> Result<String> {
    let scene = Scene::parse(
        r#"{ "size_m": [1.6, 1.5, 1], "cell_m": 0.1, "background": "soil",
             "materials": { "soil": { "conductivity": 1, "density": 2000, "heat_capacity": 900 },
                            "copper": { "conductivity": 390, "density": 8900, "heat_capacity": 385 } },
             "shapes": [{ "cylinder": { "from": [0.7, 0.8, 0], "to": [0.7, 0.8, 0.6], "radius": 0.1 }, "material": "copper", "power_w": 30 }],
             "edges": { "top": { "ambient": { "points": [[0, 20], [1e6, 0]] }, "h": 20 }, "left": { "temperature": 20 } },
             "transient": { "duration_s": 2e6, "step_s": 1e6 } }"#,
    )?
    .with_accuracy(0.1)?;
    let run = |backend| {
        let mut conduction = Conduction::transient(&scene, &backend)?;
        while conduction.step()? {}
        Ok::<_, Error>((conduction.temperatures()?, conduction.figures().imbalance))
    };
    let ((on_gpu, imbalance), (on_cpu, _)) = (run(Backend::Gpu(device.clone()))?, run(Backend::Cpu)?);
    let worst = worst_difference(&on_gpu, &on_cpu);
    if worst <= 1e-4 && imbalance <= 1e-5 {
        Ok(format!("within {worst:.1e} degrees of the CPU"))
    } else {
        Err(Error::Failed(format!("{worst:e} degrees from the CPU, with an imbalance of {imbalance:e}")))
    }
}
