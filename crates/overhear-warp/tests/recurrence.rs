//! The shared recurrence against a table filled by the textbook, at every instruction set.

use fearless_simd::{dispatch, prelude::*};
use overhear_warp::{Band, Begin, Classic, End, Local, Penalised, Slopes, Steps, Sweep, align};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Rows, columns, penalty and weight of the cell's cost.
type Step = (usize, usize, f32, f32);

struct Case {
    band: Band,
    begin: Begin,
    /// Whole numbers, so that every order of summing gives the same total.
    costs: Vec<Vec<f32>>,
}

impl Case {
    fn cost(&self, lane: usize, row: usize, column: usize) -> f32 {
        self.costs[row][column] + ((lane * (row + 2 * column)) % 3) as f32
    }

    fn plain(&self, lane: usize, steps: [Step; 3], local: bool) -> Vec<Vec<f32>> {
        let rows = self.costs.len();
        let columns = self.costs[0].len();
        let mut table = vec![vec![f32::INFINITY; columns + 2]; rows + 2];
        let free = if self.begin == Begin::Corner { 1..2 } else { 1..columns + 2 };
        table[1][free].fill(0.0);
        for i in 0..rows {
            for j in self.band.row(i) {
                let cost = self.cost(lane, i, j);
                let arrivals = steps.map(|(rows, columns, penalty, weight)| {
                    table[i + 2 - rows][j + 2 - columns] + penalty + weight * cost
                });
                let fresh = if local { cost } else { f32::INFINITY };
                table[i + 2][j + 2] = arrivals.into_iter().fold(fresh, f32::min);
            }
        }
        table[2..].iter().map(|row| row[2..].to_vec()).collect()
    }
}

fn least(totals: &[f32]) -> f32 {
    totals.iter().copied().fold(f32::INFINITY, f32::min)
}

#[inline(always)]
fn check_sweep<S: Simd>(
    simd: S,
    cases: &[Case],
    rule: impl Steps<f32>,
    plain: [Step; 3],
    local: bool,
) {
    let lanes = S::f32s::LEN;
    let mut sweep = Sweep::<S::f32s, 2>::new(simd);
    for (case, lane) in cases.iter().zip((0..2 * lanes).cycle()) {
        sweep.start(case.begin, case.costs[0].len());
        for (i, expected) in case.plain(lane, plain, local).iter().enumerate() {
            let floor = sweep.advance(rule, case.band.row(i), |j| {
                [0, lanes].map(|base| S::f32s::from_fn(simd, |lane| case.cost(base + lane, i, j)))
            });
            let pick = |cell: &[S::f32s; 2]| cell[lane / lanes][lane % lanes];
            assert_eq!(
                sweep.row().iter().map(pick).collect::<Vec<_>>(),
                expected[case.band.row(i)]
            );
            assert_eq!(pick(&floor), least(expected));
            let (total, column) = sweep.best_in_lane(lane);
            assert_eq!((total, expected[column]), (least(expected), total));
        }
    }
}

fn check_path(case: &Case, rule: impl Steps<f32>, plain: [Step; 3], local: bool) {
    let table = case.plain(0, plain, local);
    let last_row = table.last().unwrap();
    for (end, expected) in [
        (End::Corner, *last_row.last().unwrap()),
        (End::AnyColumn, least(last_row)),
        (End::Anywhere, least(&table.concat())),
    ] {
        let found = align(case.band, rule, case.begin, end, |i, j| case.cost(0, i, j));
        assert_eq!(found.as_ref().map_or(f32::INFINITY, |found| found.total), expected);
        let Some(found) = found else { continue };
        let (i, j) = found.path[0];
        assert!(local || i < 2 && (j < 2 || case.begin == Begin::AnyColumn));
        let walked = found.path.windows(2).map(|pair| {
            let moved = (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
            let step = plain.iter().find(|step| (step.0, step.1) == moved).unwrap();
            step.2 + step.3 * case.cost(0, pair[1].0, pair[1].1)
        });
        assert_eq!(table[i][j] + walked.sum::<f32>(), expected);
    }
}

fn check(rule: impl Steps<f32>, plain: [Step; 3], local: bool) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cases: Vec<_> = (0..200)
        .map(|_| {
            let rows = rng.random_range(1..20);
            let columns = rng.random_range(1..20);
            let mut row = |_| (0..columns).map(|_| rng.random_range(-4..6) as f32).collect();
            Case {
                costs: (0..rows).map(&mut row).collect(),
                band: Band::new(rows, columns, rng.random_range(0..12)),
                begin: if rng.random() { Begin::Corner } else { Begin::AnyColumn },
            }
        })
        .collect();
    for (_, level) in overhear_simd::levels() {
        dispatch!(level, simd => check_sweep(simd, &cases, rule, plain, local));
    }
    cases.iter().for_each(|case| check_path(case, rule, plain, local));
}

#[test]
fn unit_steps_follow_the_textbook() {
    check(Classic, [(1, 1, 0.0, 1.0), (1, 0, 0.0, 1.0), (0, 1, 0.0, 1.0)], false);
    check(Penalised(2.0), [(1, 1, 0.0, 1.0), (1, 0, 2.0, 1.0), (0, 1, 2.0, 1.0)], false);
}

#[test]
fn slopes_and_local_alignment_follow_the_textbook() {
    for (pay_skipped_row, weight) in [(false, 1.0), (true, 2.0)] {
        let rule = Slopes { skip_column: 1.0, skip_row: 2.0, pay_skipped_row };
        let plain = [(1, 1, 0.0, 1.0), (1, 2, 1.0, 1.0), (2, 1, 2.0, weight)];
        check(rule, plain, false);
        check(Local(rule), plain, true);
    }
}
