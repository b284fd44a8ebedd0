using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Records scopes into one command buffer or context, on one thread at a time.</summary>
    public readonly unsafe struct Recorder : IDisposable
    {
        internal readonly gpum_recorder Raw;

        // A recorder's calls take no lock, so its session must not be finalised during one.
        private readonly Session? session;

        internal Recorder(Session? session, gpum_recorder raw)
        {
            this.session = session;
            Raw = raw;
        }

        /// <summary>The C handle's `id`.</summary>
        public ulong Id => Raw.id;

        /// <summary>Begins a region inside the innermost open scope. If the library refuses, the scope is still safe
        /// to dispose, and the reason is in <see cref="Library.LastError"/> and the log.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Scope Scope(string name)
        {
            byte* cached = NameCache.Find(name);
            return Began(cached != null ? Api.gpum_scope_begin(Raw, cached) : BeginUncached(Raw, name));
        }

        /// <summary>The same, with a name in UTF-8, such as `"shadows"u8`.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Scope Scope(ReadOnlySpan<byte> name)
        {
            fixed (byte* bytes = &MemoryMarshal.GetReference(name))
                return Began(Api.gpum_scope_begin_sized(Raw, bytes, (ulong)name.Length));
        }

        /// <summary>The tag comes back in the row. The parent is a reserved scope, or an earlier one of this
        /// recorder.</summary>
        public Scope Scope(string name, Boundary boundary = Boundary.Region, ulong tag = 0, ScopeId parent = default)
        {
            using var arena = new Arena();
            byte* encoded = NameCache.Find(name);
            if (encoded == null) encoded = arena.Text(name);
            return Begin(new gpum_scope_desc { name = encoded, boundary = boundary, tag = tag, parent = parent.Raw });
        }

        /// <inheritdoc cref="Scope(string, Boundary, ulong, ScopeId)"/>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Scope Scope(ScopeName name, Boundary boundary = Boundary.Region, ulong tag = 0,
            ScopeId parent = default) =>
            Begin(new() { interned_name = name.Raw, boundary = boundary, tag = tag, parent = parent.Raw });

        /// <summary>Records a part of a reserved scope.</summary>
        public Scope Scope(ScopeId reserved, ulong tag = 0) =>
            Begin(new gpum_scope_desc { reserved_scope = reserved.Raw, tag = tag });

        /// <summary>Says that there was no work since a scope last began or ended, so the next can use its
        /// timestamp.</summary>
        public void ShareTimestamp() => Check(Api.gpum_recorder_share_timestamp(Raw));

        /// <summary>Says which kinds of your own queries may be active from here on.</summary>
        public void SetOwnQueries(Queries kinds) => Check(Api.gpum_recorder_set_own_queries(Raw, kinds));

        /// <summary>While paused, it has no query active and skips new scopes.</summary>
        public void Pause() => Check(Api.gpum_recorder_pause(Raw));

        public void Resume() => Check(Api.gpum_recorder_resume(Raw));

        /// <summary>Call it before the command buffer is ended.</summary>
        public void End() => Check(Api.gpum_recorder_end(Raw));

        /// <summary>Frees a reusable recorder, or one that will never be submitted.</summary>
        public void Release() => Check(Api.gpum_recorder_release(Raw));

        /// <summary>Releases it, unless a submit has used it up or it is a GL or CUDA session's own. With `using`, an
        /// exception does not leave it taking up the session's scopes.</summary>
        public void Dispose()
        {
            if (session is not (GlSession or CudaSession) && Api.gpum_handle_is_alive(Id) != 0)
                Api.gpum_recorder_release(Raw);
            GC.KeepAlive(session);
        }

        internal void Check(Result result)
        {
            GC.KeepAlive(session);
            result.OrThrow();
        }

        private static gpum_scope BeginUncached(gpum_recorder recorder, string name)
        {
            using var arena = new Arena();
            return Api.gpum_scope_begin(recorder, arena.Text(name));
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private Scope Begin(gpum_scope_desc desc)
        {
            desc.struct_size = gpum_scope_desc.Size;
            gpum_scope scope;
            Api.gpum_scope_begin_with(Raw, &desc, &scope);
            return Began(scope);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private Scope Began(gpum_scope scope)
        {
            GC.KeepAlive(session);
            return new Scope(session, Raw, scope);
        }
    }
}
