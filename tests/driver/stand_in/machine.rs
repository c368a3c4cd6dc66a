//! The state of the imaginary computer, and the rules for using it.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::order::{Access, Clock, Moment, Uses};
use super::{Card, INVALID_VALUE};

pub type Handle = usize;

/// An error is a `CUresult`.
pub type Verdict<T = ()> = Result<T, u32>;

/// No two tests share a handle, as the library keeps one list of suspect kernels by context.
pub fn new_handle() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x100);
    NEXT.fetch_add(0x10, Ordering::Relaxed)
}

/// A card and its primary context.
pub struct Gpu {
    pub card: Card,
    pub context: Handle,
    pub references: usize,
    pub null_stream: Handle,
    /// The fault of a kernel that no wait has reached yet.
    pub coming_fault: Option<u32>,
    pub fault: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Device,
    /// From the stream-ordered allocator, and so of no context.
    Pool,
    Pinned,
}

#[derive(Clone, Copy)]
#[repr(align(256))]
struct Chunk(#[expect(dead_code, reason = "it is reached by address")] [u8; 256]);

pub struct Allocation {
    /// Kept after it is freed, so that its addresses are never those of another.
    _memory: Vec<Chunk>,
    pub bytes: usize,
    pub gpu: usize,
    pub space: Space,
    pub is_freed: bool,
    /// For the whole allocation, or in pinned memory for each address that work has started at.
    uses: HashMap<usize, Uses>,
}

pub struct Stream {
    pub gpu: usize,
    /// Whether it takes turns with the null stream.
    pub is_blocking: bool,
    pub clock: Clock,
}

pub struct Event {
    pub gpu: usize,
    pub clock: Clock,
}

pub struct Module {
    pub gpu: usize,
    pub ptx: String,
    pub launches: Vec<Moment>,
}

#[derive(Clone)]
pub struct Function {
    pub module: Handle,
    pub symbol: String,
    pub parameter_bytes: usize,
    pub most_shared_bytes: u32,
}

/// A chain of launches, each a function and its parameter.
pub struct Graph {
    pub gpu: usize,
    pub nodes: Vec<(Handle, Vec<usize>)>,
}

/// What a launch does in place of running its kernel.
#[derive(Clone, Copy)]
pub enum Script {
    /// Leaves this need in the header of its last container. If that is too much, it also spoils
    /// the container's index, as real refusals would.
    Need(u64),
    /// Faults, which the next wait reports.
    Fault(u32),
}

/// A failure to come: of the call that starts with `prefix`, once `skip` of them have succeeded.
pub struct Trap {
    pub prefix: &'static str,
    pub skip: usize,
    pub code: u32,
    /// Whether all such calls after it fail too.
    pub lasts: bool,
    pub has_sprung: bool,
}

#[derive(Default)]
pub struct Machine {
    pub gpus: Vec<Gpu>,
    pub allocations: BTreeMap<usize, Allocation>,
    pub streams: HashMap<Handle, Stream>,
    pub events: HashMap<Handle, Event>,
    pub graphs: HashMap<Handle, Graph>,
    pub modules: HashMap<Handle, Module>,
    pub functions: HashMap<Handle, Function>,
    /// The work that the host has waited for.
    pub waited: Clock,
    /// The work that the cards have done, whether or not the host knows.
    pub done: Clock,
    pub scripts: HashMap<&'static str, Script>,
    pub trap: Option<Trap>,
    pub calls: Vec<&'static str>,
    pub violations: Vec<String>,
}

impl Machine {
    pub fn new(cards: &[Card]) -> Self {
        let mut machine = Self::default();
        for (gpu, &card) in cards.iter().enumerate() {
            let null_stream = machine.create_stream(gpu, true);
            machine.gpus.push(Gpu {
                card,
                context: new_handle(),
                references: 0,
                null_stream,
                coming_fault: None,
                fault: None,
            });
        }
        machine
    }

    /// Fails the test, and the current call, unless `rule` is kept.
    pub fn require(&mut self, is_kept: bool, rule: &str) -> Verdict {
        if !is_kept {
            self.violations.push(format!("{}: {rule}", self.calls.last().unwrap_or(&"")));
            return Err(INVALID_VALUE);
        }
        Ok(())
    }

    pub fn expect<T>(&mut self, value: Option<T>, rule: &str) -> Verdict<T> {
        self.require(value.is_some(), rule)?;
        value.ok_or(INVALID_VALUE)
    }

    pub fn begin(&mut self, call: &'static str) -> Verdict {
        self.calls.push(call);
        match self.trap.as_mut().filter(|trap| call.starts_with(trap.prefix)) {
            Some(trap) if trap.skip > 0 => trap.skip -= 1,
            Some(trap) if trap.lasts || !trap.has_sprung => {
                trap.has_sprung = true;
                return Err(trap.code);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn card(&mut self, device: i32) -> Verdict<Card> {
        self.expect(self.gpus.get(device as usize).map(|gpu| gpu.card), "the device must exist")
    }

    pub fn gpu_of(&mut self, context: Handle) -> Verdict<usize> {
        let gpu = self.gpus.iter().position(|gpu| gpu.context == context && gpu.references > 0);
        self.expect(gpu, "it needs a live context")
    }

    /// Checks that a handle, whose GPU is `owner` if it is live, may be used in `gpu`'s context.
    pub fn owned(&mut self, owner: Option<usize>, gpu: usize) -> Verdict {
        let owner = self.expect(owner, "the handle must be live")?;
        self.require(owner == gpu, "the handle must be of the current context")
    }

    pub fn allocate(&mut self, gpu: usize, bytes: usize, space: Space) -> Verdict<usize> {
        self.require(bytes > 0, "the size must not be zero")?;
        if space != Space::Pinned && bytes > self.free_bytes(gpu) {
            return Err(super::OUT_OF_MEMORY);
        }
        let mut memory = vec![Chunk([0xCD; 256]); bytes.div_ceil(256)];
        let address = memory.as_mut_ptr().expose_provenance();
        let uses = HashMap::new();
        let allocation = Allocation { _memory: memory, bytes, gpu, space, is_freed: false, uses };
        self.allocations.insert(address, allocation);
        Ok(address)
    }

    fn live_allocations(&self, gpu: usize) -> impl Iterator<Item = &Allocation> {
        self.allocations.values().filter(move |memory| memory.gpu == gpu && !memory.is_freed)
    }

    pub fn free_bytes(&self, gpu: usize) -> usize {
        let on_card = self.live_allocations(gpu).filter(|memory| memory.space != Space::Pinned);
        Card::MEMORY - on_card.map(|memory| memory.bytes).sum::<usize>()
    }

    pub fn free(&mut self, gpu: usize, address: usize, is_pinned: bool) -> Verdict {
        let live = self.allocations.get(&address).filter(|memory| !memory.is_freed);
        let owner = live.filter(|memory| (memory.space == Space::Pinned) == is_pinned);
        self.owned(owner.map(|memory| memory.gpu), gpu)?;
        let mut uses = self.allocations[&address].uses.values();
        let is_idle = uses.all(|uses| uses.allow(Access::Write, &self.waited));
        self.require(is_idle, "the host must first wait for the work that uses the memory")?;
        self.allocations.entry(address).and_modify(|memory| memory.is_freed = true);
        Ok(())
    }

    /// The start of the allocation, live or freed, that `address` is in.
    pub fn allocation_at(&self, address: usize) -> Option<usize> {
        let (&start, memory) = self.allocations.range(..=address).next_back()?;
        (address < start + memory.bytes).then_some(start)
    }

    pub fn create_stream(&mut self, gpu: usize, is_blocking: bool) -> Handle {
        let stream = new_handle();
        self.streams.insert(stream, Stream { gpu, is_blocking, clock: Clock::default() });
        stream
    }

    /// Adds a piece of work to a stream, or to the null stream, and returns what ends with it.
    pub fn queue(&mut self, gpu: usize, stream: Handle) -> Verdict<Work> {
        let null_stream = self.gpus[gpu].null_stream;
        let stream = if stream == 0 { null_stream } else { stream };
        self.owned(self.streams.get(&stream).map(|stream| stream.gpu), gpu)?;

        let mut clock = self.waited.clone();
        for (&handle, other) in &self.streams {
            let both_block = other.is_blocking && self.streams[&stream].is_blocking;
            let takes_turns =
                other.gpu == gpu && both_block && [handle, stream].contains(&null_stream);
            if handle == stream || takes_turns {
                clock.join(&other.clock);
            }
        }
        let moment = clock.tick(stream);
        self.streams.entry(stream).and_modify(|stream| stream.clock = clock.clone());
        Ok(Work { gpu, stream, moment, clock })
    }

    /// Checks and records that `work` reaches `bytes` at `address`.
    pub fn reach(&mut self, work: &Work, address: usize, bytes: usize, access: Access) -> Verdict {
        let start = self.expect(self.allocation_at(address), "the memory must be allocated")?;
        let memory = self.allocations.get_mut(&start).ok_or(INVALID_VALUE)?;
        let part = if memory.space == Space::Pinned { address } else { start };
        let uses = memory.uses.entry(part).or_default();
        let rules = [
            (!memory.is_freed, "the memory must not have been freed"),
            (memory.gpu == work.gpu, "the memory must be of the stream's GPU"),
            (address + bytes <= start + memory.bytes, "the range must be inside its allocation"),
            (uses.allow(access, &work.clock), "it must come after conflicting work"),
        ];
        uses.record(access, work.moment);
        rules.into_iter().try_for_each(|(is_kept, rule)| self.require(is_kept, rule))
    }

    pub fn wait_for(&mut self, gpu: usize, clock: &Clock) -> Verdict {
        self.waited.join(clock);
        self.done.join(clock);
        let gpu = &mut self.gpus[gpu];
        gpu.fault = gpu.coming_fault;
        gpu.fault.map_or(Ok(()), Err)
    }

    /// All the work that has been queued on `gpu`.
    pub fn all_work(&self, gpu: usize) -> Clock {
        let mut all = Clock::default();
        self.streams.values().filter(|stream| stream.gpu == gpu).for_each(|s| all.join(&s.clock));
        all
    }

    /// Checks that a context whose last reference has gone owned nothing. One that has faulted
    /// cannot free anything.
    pub fn end_context(&mut self, gpu: usize) -> Verdict {
        let left = [
            ("allocations", self.live_allocations(gpu).count()),
            ("streams", self.streams.values().filter(|stream| stream.gpu == gpu).count() - 1),
            ("events", self.events.values().filter(|event| event.gpu == gpu).count()),
            ("graphs", self.graphs.values().filter(|graph| graph.gpu == gpu).count()),
            ("modules", self.modules.values().filter(|module| module.gpu == gpu).count()),
        ];
        let is_clean = self.gpus[gpu].fault.is_some() || left.iter().all(|&(_, count)| count == 0);
        self.require(
            is_clean,
            &format!("everything must be released first, but there are {left:?}"),
        )
    }
}

/// A piece of work that is being queued.
pub struct Work {
    pub gpu: usize,
    pub stream: Handle,
    pub moment: Moment,
    /// It, and all that comes before it.
    pub clock: Clock,
}
