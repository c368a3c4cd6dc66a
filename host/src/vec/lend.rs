//! Lending a vector to each of its views.

use warpvec_gpu::__private::{Header, WithScratch};
use warpvec_gpu::{
    AnyBits, Atomics, Items, ItemsMut, Number, OrderedTiles, Plain, Popper, Pusher, Scatter, Stage,
    Tiles, WorkQueue,
};

use crate::launch::{Lending, Loan, lends};
use crate::storage::Reach;
use crate::{Arg, DeviceVec, Result, over};

lends!([T: Plain] &DeviceVec<T> => Items<'static, T>);
lends!([T: Plain] mut DeviceVec<T> => ItemsMut<'static, T>, Everything);
lends!([T: Number] mut DeviceVec<T> => Atomics<'static, T>, Everything);
lends!([T: AnyBits] mut DeviceVec<T> => Scatter<'static, T>, Everything);
lends!([T: Plain] mut DeviceVec<T> => Pusher<'static, T>, Header);
lends!([T: Plain] mut DeviceVec<T> => Stage<'static, T>, Header);
lends!([T: Plain] mut DeviceVec<T> => Tiles<'static, T>, Header);

#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<OrderedTiles<'static, T>> for &mut DeviceVec<T> {
    fn loan(&mut self) -> Loan<'_> {
        Loan::Write(&mut self.storage, Reach::Header)
    }

    fn scratch_words(&self, lending: &Lending<'_>) -> usize {
        OrderedTiles::<T>::scratch_words(lending.longest, lending.geometry.block_threads())
            .next_multiple_of(2)
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        let words = <Self as Arg<OrderedTiles<'static, T>>>::scratch_words(self, lending);
        // SAFETY: it asked for those words.
        unsafe { lending.with_zeroed(&self.storage, words) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<Popper<'static, T>> for &mut DeviceVec<T> {
    const SETTLES: bool = true;

    fn loan(&mut self) -> Loan<'_> {
        Loan::Write(&mut self.storage, Reach::Taking)
    }

    fn scratch_words(&self, _: &Lending<'_>) -> usize {
        Popper::<T>::SCRATCH_WORDS
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        // SAFETY: it asked for those words.
        unsafe { lending.with_zeroed(&self.storage, Popper::<T>::SCRATCH_WORDS) }
    }

    fn finish(&mut self, lending: &Lending<'_>) -> Result<()> {
        // SAFETY: the pass needs one thread, and the kernel's scratch.
        unsafe { lending.settle(&self.storage, 0, over(1), lending.scratch) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<WorkQueue<'static, T>> for &mut DeviceVec<T> {
    const SETTLES: bool = true;

    fn loan(&mut self) -> Loan<'_> {
        Loan::Write(&mut self.storage, Reach::Taking)
    }

    fn scratch_words(&self, _: &Lending<'_>) -> usize {
        WorkQueue::<T>::scratch_words(self.capacity())
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        // SAFETY: it asked for those words, which start with room for a header, and the stream is ordered.
        unsafe {
            let raw = lending
                .with_zeroed(&self.storage, WorkQueue::<T>::scratch_words(self.capacity()))?;
            let stream = lending.kernels.stream();
            stream.copy(raw.scratch.addr(), raw.storage.header.addr(), size_of::<Header>())?;
            Ok(raw)
        }
    }

    fn finish(&mut self, lending: &Lending<'_>) -> Result<()> {
        // SAFETY: the pass needs one thread, and the kernel's scratch.
        unsafe { lending.settle(&self.storage, 0, over(1), lending.scratch) }
    }
}
