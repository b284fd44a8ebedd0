using System;
using System.Runtime.CompilerServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>An open scope. Dispose it before the scope around it. Disposing the default value does
    /// nothing.</summary>
    public readonly struct Scope : IDisposable
    {
        // A Recorder's fields, spread out so that the JIT compiler keeps them in registers.
        private readonly Session? session;
        private readonly gpum_recorder recorder;
        private readonly gpum_scope raw;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal Scope(Session? session, gpum_recorder recorder, gpum_scope raw)
        {
            this.session = session;
            this.recorder = recorder;
            this.raw = raw;
        }

        /// <summary>To name it as a parent.</summary>
        public ScopeId Id => new(raw);

        /// <summary>Takes away its row. Its work and its children go to its parent.</summary>
        public void Hide() => new Recorder(session, recorder).Check(Api.gpum_scope_hide(recorder, raw));

        /// <summary>Ends it in place of <see cref="Dispose"/>, and throws if the library refuses.</summary>
        public void End() => new Recorder(session, recorder).Check(Api.gpum_scope_end(recorder, raw));

        /// <summary>Ends it. A failure goes to <see cref="Library.LastError"/> and the log.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Dispose()
        {
            if (recorder.id != 0) Api.gpum_scope_end(recorder, raw);
            GC.KeepAlive(session);
        }
    }

    /// <summary>A scope that was reserved or recorded. The default value is none.</summary>
    public readonly struct ScopeId
    {
        internal readonly gpum_scope Raw;

        internal ScopeId(gpum_scope raw) => Raw = raw;
    }

    /// <summary>From <see cref="Context.InternName"/>.</summary>
    public readonly struct ScopeName
    {
        internal readonly gpum_name Raw;

        internal ScopeName(gpum_name raw) => Raw = raw;
    }
}
