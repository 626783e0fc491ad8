//! Finds the types of literals without a suffix, as rustc does: from any use, earlier or later.

use crate::types::{Scalar, Type};

/// Literals are numbered in the order in which a walk meets them, which is the same for both walks.
#[derive(Default)]
pub(super) struct Inference {
    /// For each literal, a scalar or another literal that it equals.
    equals: Vec<Option<Type>>,
    met: usize,
    is_settled: bool,
}

impl Inference {
    /// Ends the first walk.
    pub fn settle(self) -> Inference {
        Inference { met: 0, is_settled: true, ..self }
    }

    /// The type of the next literal; `None` if nothing in the whole body decides it.
    pub fn next_literal(&mut self) -> Option<Type> {
        let open = Type::Open(self.met);
        self.met += 1;
        if !self.is_settled {
            self.equals.push(None);
            return Some(open);
        }
        Some(self.root(&open)).filter(|ty| !matches!(ty, Type::Open(_)))
    }

    /// Notes that two types are the same.
    pub fn unify(&mut self, a: &Type, b: &Type) {
        match (self.root(a), self.root(b)) {
            (Type::Array(a, _), Type::Array(b, _)) => self.unify(&a, &b),
            (Type::Open(literal), other) | (other, Type::Open(literal))
                if other.is_scalar() && other != Type::Open(literal) =>
            {
                self.equals[literal] = Some(other);
            }
            _ => {}
        }
    }

    /// The scalar that `ty` is known to be.
    pub fn scalar(&self, ty: &Type) -> Option<Scalar> {
        match self.root(ty) {
            Type::Scalar(scalar) => Some(scalar),
            // The first walk's code is thrown away, so any type that every operator accepts will do.
            Type::Open(_) => Some(Scalar::U32),
            _ => None,
        }
    }

    fn root(&self, ty: &Type) -> Type {
        match ty {
            Type::Open(literal) => self.equals[*literal].as_ref().map_or(ty.clone(), |ty| self.root(ty)),
            _ => ty.clone(),
        }
    }
}
