//! `skirret::Uniform` and `skirret::Normal`: random numbers that are a hash of their keys.

use skirret_column::DType;

use super::compiler::Compiler;
use super::term::{Term, Typed};
use crate::program::Reg;

/// One step of the generator SplitMix64. Analyses depend on its numbers, so it never changes.
const MIX: &str = "auto z = (state ^ key) + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;";
/// Maps a hash to the middle of one of 2⁵² equal steps from 0 to 1.
const UNIFORM: &str = "(long(state >> 12) + 0.5) / 4503599627370496.";

impl Compiler {
    /// Compiles a uniform or a normal random number, which depends on the keys alone.
    pub(super) fn random(&mut self, keys: &[Term], is_normal: bool) -> Typed<Term> {
        if let Some(float) = keys.iter().find(|key| self.dtype_of(key).is_float()) {
            return Err(format!(
                "the keys of a random number are integers, not {}",
                self.term_type(float)
            ));
        }
        Ok(self.map(keys, &mut |this, keys| {
            let zero = this.asm.number(0, DType::U64);
            let state = keys.iter().fold(zero, |state, &key| this.mixed(state, key));
            if !is_normal {
                return this.formula_on(UNIFORM, &[("state", state)]);
            }
            let args = [("u", !0), ("v", !1)].map(|(name, salt)| {
                let salt = this.asm.number(salt, DType::U64);
                let state = this.mixed(state, salt);
                (name, this.formula_on(UNIFORM, &[("state", state)]))
            });
            this.formula_on("sqrt(-2 * log(u)) * cos(2 * M_PI * v)", &args)
        }))
    }

    fn mixed(&mut self, state: Reg, key: Reg) -> Reg {
        self.formula_on(MIX, &[("state", state), ("key", key)])
    }
}
