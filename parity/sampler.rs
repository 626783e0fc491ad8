//! Every construct of the subset, with the traps in which a translation could fall.

use core::f32::consts::TAU;

const WIDTH: usize = 3;
const LONG: usize = WIDTH * 12 + (1 << 2);
const THIRD: f32 = 1.0 / 3.0;
const COMPUTED: f32 = -THIRD * core::f32::consts::PI + TAU / WIDTH as f32;
const TINY: f32 = 1e-42;
const ENDLESS: f32 = f32::NEG_INFINITY;
const MASK: u64 = !((1 << 40) - 1);
const LEAST: i32 = -2147483648;
const LEAST_WIDE: i64 = i64::MIN + WIDTH as i64;
const IS_WIDE: bool = LONG > 32 && u32::MAX > 7;

#[repr(C)]
struct Sample {
    key: u64,
    point: Point,
    grid: [[i32; 2]; WIDTH],
    half: f32,
    r#type: u32,
}

#[repr(C)]
struct Point {
    x: f32,
    length: f32,
}

#[repr(C)]
struct Links {
    next: [u32; WIDTH],
}

struct Verdict {
    passed: bool,
    points: [Point; 2],
    history: [u32; LONG],
}

struct View<'a> {
    samples: &'a [Sample],
    order: &'a [u32],
    origin: Point,
    first: u32,
}

fn unfused_arithmetic(a: f32, b: f32, c: f32) -> f32 {
    a * b + c - (a - b) / -c * 0.1 + math::sqrt(abs(a)) * COMPUTED - -2.5e-3 + 1f32
}

fn signed_arithmetic(a: i32, b: i32, c: i64) -> i64 {
    let narrow = (a * b - a / b + a % b) ^ -a ^ (a >> 3) ^ (b << 7) ^ a.abs().clamp(-4, 90);
    i64::from(narrow) * c + (c >> (b & 63)) - c.min(-5).max(a as i64) + c.wrapping_neg()
}

fn unsigned_arithmetic(a: u32, b: u32, c: u64) -> u64 {
    let narrow = a.wrapping_mul(0x9e37_79b9).wrapping_sub(b) | !a & b >> a;
    let distance = a.abs_diff(b).wrapping_add(a.saturating_sub(b)).min(b + 1).max(3);
    (narrow as u64) << 32 ^ c / (u64::from(distance) + 1) ^ c << b ^ c & MASK ^ c % 1_000_003
}

fn casts(a: i32, b: u32, c: u64, d: i64, flag: bool) -> Sample {
    Sample {
        key: a as u64 ^ (b as i64 as u64) << 1 ^ 5_000_000_000 as u64 ^ (1 << 31) as u64,
        point: Point { x: a as f32 + b as f32, length: c as f32 },
        grid: [[c as i32, d as i32], [flag as i32, -1 as i32], [to_i32(d as f32), LEAST]],
        half: d as f32 * 0.1 as f32 + 3 as f32,
        r#type: u32::from(!flag) + WIDTH as u32 + (a as usize >> 40) as u32,
    }
}

fn literals_take_their_type_from_later_uses(shift: u32, x: f32, wide: u64) -> Point {
    let one = 1;
    let shifted = one << (shift & 63);
    let mut sum = 0.0;
    let mut table = [0; 2];
    for step in 0..4 {
        sum += x * (step - 2) as f32;
    }
    table[1] = shifted | wide;
    Point { x: sum, length: (table[1] - table[0]) as f32 }
}

fn shadowing(mut x: f32, int: u32, _unused: f32, _: u32) -> f32 {
    x *= 2.0;
    let local = x;
    let x = int + 1;
    let x = {
        let local = x as f32 + local;
        local * local
    };
    let _ignored = x;
    x + local
}

fn branches(a: f32, b: f32, n: u32) -> f32 {
    let mut taken = 0u32;
    let chosen = if a < b {
        let gap = b - a;
        taken += 1;
        gap * gap
    } else if n == 0 {
        return -1.0;
    } else {
        if n > 3 { a } else { b }
    };
    if n & 1 == 1 {
        taken |= 4;
    } else if n >= 6 {
        taken <<= 2;
    }
    let scaled = 2.0 * if n != 2 { let next = chosen + 1.0; next * next } else { THIRD };
    if scaled <= 4.0 {
        return scaled + taken as f32;
    } else {
        return max(scaled, b);
    }
}

fn mirrored(point: Point) -> Point {
    Point { x: point.length, length: point.x }
}

/// The right sides need statements, and would divide by zero if those ran too early.
fn short_circuits(a: u32, b: u32, point: Point) -> u32 {
    let mut left = a;
    let both = b != 0 && { let ratio = a / b; ratio > 1 };
    let either = b == 0 || mirrored(Point { x: (a % b) as f32, ..point }).length > 1.0;
    let stopped = a > 2 && { if b > 1 { return 77; } true };
    let skipped = a > 1 || { if b > 1 { return 88; } false };
    left += ((both & either) | (stopped ^ skipped)) as u32;
    left * 16 + both as u32 + 2 * either as u32 + 4 * (stopped == skipped) as u32
}

fn loops(mut end: u32, start: i32, mut point: Point) -> Point {
    debug_assert!(end < 100);
    for i in 1..end {
        end -= 1;
        if i % 3 == 0 {
            continue;
        }
        for j in start..start + 3 {
            if j == 2 {
                break;
            }
            point.x += j as f32;
        }
    }
    for _ in 0..2 {
        point.length /= 3.0;
    }
    while mirrored(point).x < 5.0 && end < 9 {
        end += 1;
        if end == 4 {
            continue;
        }
        point.length += 1.5;
    }
    while end > 0 {
        end /= 2;
        point.x -= 1.0;
    }
    point
}

fn structs_are_built_before_they_are_assigned(mut sample: Sample, flag: bool) -> Sample {
    sample.point = Point { x: sample.point.length, length: sample.point.x };
    sample.grid = [sample.grid[2], sample.grid[0], sample.grid[1]];
    let half = sample.point.x;
    let old = sample;
    sample.grid[1][0] -= 7;
    let mut grid = if flag { old.grid } else { sample.grid };
    grid[0][1] = sample.grid[1][0];
    Sample { half, grid, ..sample }
}

fn arrays(seed: u32, point: Point) -> Verdict {
    let mut history = [seed + 1; LONG];
    let before = history;
    for i in 1..LONG {
        history[i] += history[i - 1] ^ before[LONG - i];
    }
    history[seed as usize % LONG] = [4, 5, 6][(seed % 3) as usize];
    let mut points = [mirrored(point); 2];
    points[(seed & 1) as usize].x = 0.0;
    Verdict { passed: history[0] > 3, points, history }
}

fn an_index_holds_still_while_an_array_is_copied(table: &[Links], mut links: Links) -> Links {
    links.next = table[links.next[0] as usize].next;
    links
}

fn view<'a>(samples: &'a [Sample], order: &'a [u32], first: u32) -> View<'a> {
    View { samples, order, origin: samples[0].point, first }
}

fn slices(samples: &[Sample], order: &[u32], count: u32) -> f32 {
    let start = view(samples, order, 1);
    nearest(View { first: order[2], ..start }, count) + arrays(count, start.origin).points[1].x
}

fn nearest(view: View, count: u32) -> f32 {
    let mut best = f32::MAX;
    for i in 0..count {
        let sample = view.samples[view.order[(view.first + i) as usize] as usize];
        best = crate::math::min(best, sample.half - view.origin.x + sample.grid[2][1] as f32);
    }
    best + view.samples[1].key as f32
}
