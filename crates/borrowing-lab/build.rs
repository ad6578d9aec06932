//! Computes the quadrature rules, so that the library carries only their numbers.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    for points in [4, 7] {
        let rule = gauss_quad::GaussLegendre::new(points.try_into()?);
        std::fs::write(
            out.join(format!("gauss_legendre_{points}.rs")),
            format!("{:?}", rule.as_node_weight_pairs()),
        )?;
    }
    Ok(())
}
