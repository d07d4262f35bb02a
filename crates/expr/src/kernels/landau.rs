//! Landau's distribution, by the approximations in Kölbig and Schorr, "A program package for the
//! Landau distribution".

/// Evaluates a polynomial whose coefficients start with the constant term.
fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().rfold(0.0, |sum, coefficient| sum * x + coefficient)
}

fn ratio(x: f64, above: [f64; 5], below: [f64; 5]) -> f64 {
    polynomial(x, &above) / polynomial(x, &below)
}

/// Returns the density at `v` of the Landau distribution with location 0 and width 1.
#[rustfmt::skip]
pub fn landau_density(v: f64) -> f64 {
    if v < -5.5 {
        let u = (v + 1.0).exp();
        let series = polynomial(u, &[1.0, 0.04166666667, -0.01996527778, 0.02709538966]);
        return if u < 1e-10 { 0.0 } else { 0.3989422803 * (-1.0 / u).exp() / u.sqrt() * series };
    }
    if v < -1.0 {
        let u = (-v - 1.0).exp();
        return (-u).exp() * u.sqrt() * ratio(v,
            [0.4259894875, -0.1249762550, 0.03984243700, -0.006298287635, 0.001511162253],
            [1.0, -0.3388260629, 0.09594393323, -0.01608042283, 0.003778942063]);
    }
    if v < 1.0 {
        return ratio(v,
            [0.1788541609, 0.1173957403, 0.01488850518, -0.001394989411, 0.0001283617211],
            [1.0, 0.7428795082, 0.3153932961, 0.06694219548, 0.008790609714]);
    }
    if v < 5.0 {
        return ratio(v,
            [0.1788544503, 0.09359161662, 0.006325387654, 0.00006611667319, -0.000002031049101],
            [1.0, 0.6097809921, 0.2560616665, 0.04746722384, 0.006957301675]);
    }
    let u = if v < 300.0 { 1.0 / v } else { 1.0 / (v - v * v.ln() / (v + 1.0)) };
    u * u * match v {
        ..12.0 => ratio(u,
            [0.9874054407, 118.6723273, 849.2794360, -743.7792444, 427.0262186],
            [1.0, 106.8615961, 337.6496214, 2016.712389, 1597.063511]),
        ..50.0 => ratio(u,
            [1.003675074, 167.5702434, 4789.711289, 21217.86767, -22324.94910],
            [1.0, 156.9424537, 3745.310488, 9834.698876, 66924.28357]),
        ..300.0 => ratio(u,
            [1.000827619, 664.9143136, 62972.92665, 475554.6998, -5743609.109],
            [1.0, 651.4101098, 56974.73333, 165917.4725, -2815759.939]),
        _ => polynomial(u, &[1.0, -1.845568670, -4.284640743]),
    }
}
