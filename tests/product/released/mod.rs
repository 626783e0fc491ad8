//! Programs that users wrote against each release. Never change one to make it pass: mend the product.
//!
//! Those in C are in `c-api/tests/c/released`, and those in Python in `python/tests/released`.

mod command_0_1;
mod library_0_1;
