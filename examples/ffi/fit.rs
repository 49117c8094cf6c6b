//! Fits a line with Adam, measures ζ there, and minimises Rosenbrock's function, through gdn.rs.

mod gdn;

/// The gradient of the mean of (w₀x + w₁ − y)²/2.
fn gradient(w: &[f32], points: &[(f32, f32)]) -> [f32; 2] {
    let share = 1.0 / points.len() as f32;
    points.iter().fold([0.0; 2], |sum, (x, y)| {
        let miss = share * (w[0] * x + w[1] - y);
        [sum[0] + miss * x, sum[1] + miss]
    })
}

fn fit_a_line() -> gdn::Result<()> {
    // y = 2x + 1, missed by 0.5 on either side.
    let points = [(-1.0, -1.5), (-1.0, -0.5), (1.0, 2.5), (1.0, 3.5)];
    let mut w = [0.0; 2];
    let mut adam = gdn::Optimizer::new("adam schedule=cosine period=1000", w.len())?;
    adam.set("lr", 0.05)?;
    adam.regularize("l2 alpha=1e-4", 0..1)?;
    while adam.get("step")? < 1000.0 {
        let g = gradient(&w, &points);
        adam.step(&mut w, &g)?;
    }
    println!("y = {:.3} x + {:.3}", w[0], w[1]);
    assert!((w[0] - 2.0).abs() < 1e-2 && (w[1] - 1.0).abs() < 1e-2);

    // Each point's gradient is ±0.5 in both weights, so ζ is 0.5.
    let mut noise = gdn::Noise::new("", w.len())?;
    noise.set_reference(&gradient(&w, &points))?;
    for point in points.chunks(1) {
        noise.add(&gradient(&w, point), 1)?;
    }
    println!("zeta = {:.3}", noise.get("zeta")?);
    assert!((noise.get("zeta")? - 0.5).abs() < 1e-3);

    assert_eq!(adam.step(&mut w, &[0.0]).unwrap_err().status, gdn::E_ARGUMENT);
    let refused = adam.step(&mut w, &[0.0, f32::NAN]).unwrap_err();
    println!("refused: {refused}");
    assert_eq!(refused.status, gdn::E_NONFINITE);
    Ok(())
}

fn minimise_a_closure() -> gdn::Result<()> {
    let (mut w, mut evaluations) = ([-1.2_f64, 1.0], 0);
    let why = gdn::minimize("lbfgs", &mut w, |w, g| {
        evaluations += 1;
        let (along, across) = (1.0 - w[0], w[1] - w[0] * w[0]);
        g.copy_from_slice(&[-2.0 * along - 400.0 * w[0] * across, 200.0 * across]);
        along * along + 100.0 * across * across
    })?;
    println!("{why} at ({:.4}, {:.4}) after {evaluations} evaluations", w[0], w[1]);
    assert!(w.iter().all(|value| (value - 1.0).abs() < 1e-4));

    // A panic in the closure comes out of the call, whole.
    let panic = std::panic::catch_unwind(|| {
        gdn::minimize("lbfgs", &mut [0.0_f64], |_, _| std::panic::resume_unwind(Box::new(7)))
    });
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    Ok(())
}

fn main() -> gdn::Result<()> {
    fit_a_line()?;
    minimise_a_closure()
}
