using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Owns one of the library's objects. They can be disposed or finalised in any order, on any
    /// thread.</summary>
    public abstract class Handle : SafeHandle
    {
        // Finalising a context would silence its log, and a sampler would end its readers.
        private readonly object? keptAlive;
        private List<Handle>? linked;

        private protected Handle(ulong id, object? keptAlive) : base(IntPtr.Zero, true)
        {
            Id = id;
            this.keptAlive = keptAlive;
        }

        /// <summary>The C handle's `id`, for <see cref="Api"/> or a native plug-in. An IntPtr may be too small for
        /// it.</summary>
        public ulong Id { get; }

        public override bool IsInvalid => Id == 0;

        /// <summary>False once the library's object is gone, and in the child of a fork.</summary>
        public bool IsAlive => Api.gpum_handle_is_alive(Id) != 0;

        private protected ulong OpenId => IsClosed ? throw new ObjectDisposedException(GetType().Name) : Id;

        /// <summary>Delays the release while the object's memory is read. Other calls need not: the library checks
        /// ids.</summary>
        internal Lease Hold() => new(this);

        /// <summary>Keeps the finaliser away from another object while this one can be reached.</summary>
        internal void KeepAlive(Handle other)
        {
            List<Handle> all = LazyInitializer.EnsureInitialized(ref linked, () => new())!;
            lock (all)
            {
                all.RemoveAll(each => each.IsClosed || each == other);
                all.Add(other);
            }
        }

        /// <summary>Also keeps the finaliser away until the call that gave the result has returned.</summary>
        internal Result Check(Result result, Callback? callback = null)
        {
            GC.KeepAlive(this);
            return result.OrThrow(callback);
        }

        protected sealed override bool ReleaseHandle()
        {
            // Destroying a stale id is safe, but would replace the thread's last error.
            if (IsAlive) Destroy();
            AfterDestroy();
            GC.KeepAlive(keptAlive);
            return true;
        }

        private protected abstract Result Destroy();

        private protected virtual void AfterDestroy() { }

        internal readonly ref struct Lease
        {
            private readonly Handle owner;

            public Lease(Handle owner)
            {
                this.owner = owner;
                bool isHeld = false;
                owner.DangerousAddRef(ref isHeld);
            }

            public void Dispose() => owner.DangerousRelease();
        }
    }
}
