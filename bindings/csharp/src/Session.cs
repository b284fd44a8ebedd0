using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Measures scopes on one device. Dispose it while no thread records with it.</summary>
    public abstract unsafe class Session : Producer
    {
        /// <summary>In place of a frame's number: the work runs, and its results are thrown away.</summary>
        public const ulong NoFrame = Api.GPUM_NO_FRAME;

        private const ulong DisposeTimeoutNs = 10_000_000_000;
        private readonly bool usesDriver;
        private bool isDisposing;

        private protected Session(ulong id, object keptAlive, bool usesDriver) : base(id, keptAlive) =>
            this.usesDriver = usesDriver;

        private protected gpum_session Raw => new() { id = OpenId };

        /// <summary>Says that this frame and all earlier ones get no more submits.</summary>
        public void EndFrame(ulong frame) => Check(Api.gpum_session_end_frame(Raw, frame));

        /// <summary>Waits until the readers have the results of all that was submitted. False if the time ran
        /// out.</summary>
        public bool Wait(TimeSpan timeout) =>
            Check(Api.gpum_session_wait(Raw, Nanoseconds.OfTimeout(timeout))) == Result.Success;

        /// <summary>Changes the selection for recorders and frames that begin afterwards.</summary>
        public void Select(string metrics)
        {
            using var arena = new Arena();
            Check(Api.gpum_session_select(Raw, arena.Text(metrics)));
        }

        public Plan GetPlan()
        {
            gpum_plan plan;
            Check(Api.gpum_session_get_plan(Raw, &plan));
            return Plan.Take(plan);
        }

        /// <summary>Begins a pass of a replay. Take every pass in order, with the same frame.</summary>
        public void BeginPass(ulong frame, int pass) => Check(Api.gpum_session_begin_pass(Raw, frame, (uint)pass));

        /// <summary>Waits for the pass. After NotReady, call it again. Incomplete if the passes' scopes
        /// differed.</summary>
        public Result EndPass(TimeSpan timeout) =>
            Check(Api.gpum_session_end_pass(Raw, Nanoseconds.OfTimeout(timeout)));

        /// <summary>Recorders that begin while the session is paused start paused.</summary>
        public void Pause() => Check(Api.gpum_session_pause(Raw));

        public void Resume() => Check(Api.gpum_session_resume(Raw));

        public SessionInfo GetInfo()
        {
            gpum_session_info info = gpum_session_info.Empty;
            Check(Api.gpum_session_get_info(Raw, &info));
            return new SessionInfo(info);
        }

        /// <summary>A scope that any recorder can record a part of, or use as a parent.</summary>
        public ScopeId ReserveScope(string name, ScopeId parent = default)
        {
            using var arena = new Arena();
            gpum_scope scope;
            Check(Api.gpum_scope_reserve(Raw, parent.Raw, arena.Text(name), &scope));
            return new ScopeId(scope);
        }

        /// <summary>Disposes the session, or throws and leaves it usable if work still runs after the timeout.
        /// Dispose waits ten seconds, and then abandons it.</summary>
        public void Finish(TimeSpan timeout)
        {
            Check(Api.gpum_session_destroy(Raw, Nanoseconds.OfTimeout(timeout)));
            Dispose();
        }

        internal override Result AddTo(gpum_capture capture) => Api.gpum_capture_add_session(capture, Raw);

        protected override void Dispose(bool disposing)
        {
            isDisposing |= disposing;
            base.Dispose(disposing);
        }

        private protected override Result CreateReader(gpum_reader_desc* desc, gpum_reader* reader) =>
            Api.gpum_session_create_reader(Raw, desc, reader);

        private protected override Result Destroy()
        {
            // By the time a finaliser runs, the device may be destroyed and its driver unloaded.
            if (usesDriver && !isDisposing) return Result.Success;
            return Api.gpum_session_destroy(new() { id = Id }, isDisposing ? DisposeTimeoutNs : 0);
        }
    }
}
