//! Lending packed rows to each of their views.

use warpvec_gpu::__private::{MAX_NEED, Offsets, Staging, WithScratch};
use warpvec_gpu::{
    Balanced, ColumnsMut, Items, Packed, PackedItemsMut, PackedMut, PackedPusher, Plain,
};

use crate::algorithms::offsets_shape;
use crate::launch::{Lending, Loan, lends};
use crate::storage::Reach;
use crate::{Arg, DevicePacked, Error, Result, over};

lends!([T: Plain] &DevicePacked<T> => Packed<'static, T>);
lends!([T: Plain] &DevicePacked<T> => Items<'static, T>);
lends!([T: Plain] mut DevicePacked<T> => PackedMut<'static, T>, Everything);
lends!([T: Plain] mut DevicePacked<T> => PackedItemsMut<'static, T>, Everything);
lends!([T: Plain, const N: usize] mut DevicePacked<T> => ColumnsMut<'static, T, N>, Everything);

/// The scratch is a `Staging`'s, and then the scan's.
#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<PackedPusher<'static, T>> for &mut DevicePacked<T> {
    const SETTLES: bool = true;

    fn loan(&mut self) -> Loan<'_> {
        Loan::Write(&mut self.storage, Reach::Everything)
    }

    fn scratch_words(&self, _: &Lending<'_>) -> usize {
        let capacity = self.capacity().min(u32::MAX as usize);
        Staging::<T>::scratch_words(self.rows(), capacity) + offsets_shape(self.rows()).1
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        if self.capacity() > u32::MAX as usize {
            let unit = "items behind a `PackedPusher`".to_owned();
            return Err(Error::TooLarge { count: self.capacity() as u128, unit });
        }
        let work = over(self.rows().max(self.capacity()));
        // SAFETY: it asked for the staging's words.
        unsafe {
            let raw =
                lending.with_zeroed(&self.storage, Staging::<T>::zeroed_words(self.rows()))?;
            lending.settle(&self.storage, Staging::<T>::TAKE_OUT, work, lending.scratch)?;
            Ok(raw)
        }
    }

    fn finish(&mut self, lending: &Lending<'_>) -> Result<()> {
        let (len, sums) = (self.rows(), self.storage.raw().index.cast::<u64>());
        let (shape, words) = offsets_shape(len);
        // SAFETY: the staging starts with a length for each row, the scan's words follow it, and the
        // index has room for each sum and the total.
        let place_items = || unsafe {
            let scratch = lending.zero(Staging::<T>::scratch_words(len, self.capacity()), words)?;
            let (counts, total) = (lending.scratch.cast(), sums.wrapping_add(len));
            lending.kernels.run(
                shape,
                Offsets { counts, count_bytes: 4, most: MAX_NEED, len, sums, total, scratch },
            )?;
            let work = over(self.capacity());
            lending.settle(&self.storage, Staging::<T>::PUT_BACK, work, lending.scratch)
        };
        // The offsets may be ahead of the items.
        place_items().inspect_err(|_| _ = self.clear())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<Balanced<'static, T>> for &DevicePacked<T> {
    fn loan(&mut self) -> Loan<'_> {
        Loan::Read(&self.storage)
    }

    fn scratch_words(&self, _: &Lending<'_>) -> usize {
        Balanced::<T>::scratch_words(self.capacity())
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        // SAFETY: it asked for more words than those.
        let raw = unsafe { lending.with_zeroed(&self.storage, Balanced::<T>::ZEROED_WORDS) }?;
        Ok(WithScratch { scratch_words: Balanced::<T>::scratch_words(self.capacity()), ..raw })
    }
}
