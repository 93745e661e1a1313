use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use linalg_core::parallel::Parallel;

fn on<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

#[test]
fn results_keep_their_order_and_the_error_is_the_first() {
    for (threads, len) in [(1, 0), (1, 77), (4, 1), (4, 1000)] {
        let squares = on(threads, || (0..len).par_map(|i| i * i));
        assert!(squares.eq((0..len).map(|i| i * i)));
        let check = |i| if i % 50 == 49 { Err(i) } else { Ok(i) };
        let tried = on(threads, || (0..len).par_try(check));
        assert_eq!(tried, (0..len).map(check).collect());
    }
}

#[test]
fn an_error_spares_the_later_work() {
    let done = AtomicUsize::new(0);
    let fail = |_| Err::<(), _>(done.fetch_add(1, Relaxed));
    assert_eq!(on(1, || (0..100).par_try(fail)), Err(0));
    assert_eq!(done.into_inner(), 1);
}
