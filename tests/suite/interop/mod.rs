//! Working beside existing `cust` and `cudarc` code.

#[cfg(feature = "cuda")]
mod bare;
#[cfg(feature = "cuda")]
mod buffers;
#[cfg(feature = "cuda")]
mod captures;
#[cfg(feature = "cuda")]
mod contexts;
#[cfg(feature = "cudarc")]
mod loans;

#[cfg(feature = "cudarc")]
use loans::*;
#[cfg(feature = "cuda")]
use {bare::*, buffers::*, captures::*, contexts::*};

crate::harness::tests! {
    [cust cuda]:
        a_cust_context_is_the_same_device,
        work_goes_to_a_cust_stream_in_order_with_the_callers,
        a_thread_with_no_context_is_left_with_none,
        another_context_stays_current_and_keeps_its_own_memory,
        a_cust_buffer_is_adopted_and_given_back_without_a_copy,
        empty_buffers_pass_both_ways,
        an_adopted_buffer_can_grow,
        what_cannot_be_converted_is_handed_back,
        cust_copies_through_a_vectors_pointers,
        raw_vectors_and_cells_pass_through_a_bare_launch,
        a_bare_launch_counts_its_overflow,
        raw_rows_pass_through_a_bare_launch,
        raw_maps_pass_through_a_bare_launch,
        a_raw_aggregate_starts_from_its_identity_whoever_made_the_map,
        raw_packed_rows_pass_through_a_bare_launch,
        a_bare_launch_reads_every_kind_of_container;
    // An open capture makes other threads' calls through `cust` fail.
    [cust cuda_process]:
        captured_launches_run_with_the_contents_of_each_time,
        a_capture_survives_all_other_work_and_drops,
        what_a_capture_cannot_hold_is_refused_and_does_not_spoil_it,
        a_panic_in_one_launch_of_a_graph_spares_the_next;
    [cudarc cuda_process]:
        work_goes_to_a_cudarc_stream_of_any_context;
    [cudarc cuda]:
        a_slice_is_read_in_place_between_its_own_work,
        a_lent_slice_becomes_the_vectors_items,
        a_loan_that_fails_loses_no_stored_item,
        a_vector_that_leaves_its_loan_keeps_its_memory;
    [cust cuda_card]: a_graph_keeps_what_it_uses_and_then_frees_it, a_drop_waits_for_work_that_has_the_address;
}
