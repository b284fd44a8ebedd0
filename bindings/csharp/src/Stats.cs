using System;
using System.Runtime.InteropServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Rolling statistics per path and metric. Each complete frame adds one sample.</summary>
    public sealed unsafe class Stats : Handle
    {
        private static readonly IntPtr Renamer = Callback.Pointer<gpum_stats_desc_rename>(Rename);
        private readonly Callback? rename;

        // The arrays of a snapshot or a series last only until the next.
        private readonly object readLock = new();

        /// <param name="context">Has its log.</param>
        /// <param name="windowFrames">Default: 120.</param>
        /// <param name="flags">Default: one entry for each path, with the columns of the present selection.</param>
        /// <param name="rename">Gives the name to list a scope under, or null to keep its own. It must not call the
        /// library.</param>
        public Stats(Context context, int windowFrames = 0, StatsFlags flags = StatsFlags.None,
            Func<string, string?>? rename = null)
            : base(Create(context, windowFrames, flags, rename, out Callback? callback), context) =>
                this.rename = callback;

        private gpum_stats Raw => new() { id = OpenId };

        /// <summary>Adds the next batch of one session or sampler.</summary>
        public void Add(Batch batch)
        {
            using Lease lease = Hold(), batchLease = batch.Hold();
            Check(Api.gpum_stats_add(Raw, batch.RawHandle));
            rename?.RethrowFailure();
        }

        /// <summary>Null until a frame is complete.</summary>
        public Snapshot? TakeSnapshot()
        {
            using Lease lease = Hold();
            gpum_snapshot snapshot = gpum_snapshot.Empty;
            lock (readLock)
                return Check(Api.gpum_stats_snapshot(Raw, &snapshot)) == Result.Success ? new Snapshot(snapshot) : null;
        }

        /// <summary>What lies behind a summary of the latest snapshot. Null if there has been none.</summary>
        /// <remarks>In place of a column, it takes one of <see cref="Series"/>' constants.</remarks>
        public Series? GetSeries(int entry, int column)
        {
            using Lease lease = Hold();
            gpum_series series = gpum_series.Empty;
            lock (readLock)
                return Check(Api.gpum_stats_get_series(Raw, (uint)entry, (uint)column, &series)) == Result.Success
                    ? new Series(series) : null;
        }

        private protected override Result Destroy() => Api.gpum_stats_destroy(new() { id = Id });

        private protected override void AfterDestroy() => rename?.Dispose();

        private static ulong Create(Context context, int windowFrames, StatsFlags flags, Func<string, string?>? rename,
            out Callback? callback)
        {
            using Lease lease = context.Hold();
            gpum_stats_desc desc = gpum_stats_desc.Empty;
            (desc.window_frames, desc.flags) = (Unsigned.Of(windowFrames, nameof(windowFrames)), (uint)flags);
            callback = Callback.For(rename is null ? null : new Renaming(rename));
            if (callback is not null)
            {
                desc.rename = Renamer;
                desc.rename_user_data = callback.Token;
            }
            gpum_stats stats;
            Api.gpum_stats_create(context.Raw, &desc, &stats).OrDiscard(callback);
            return stats.id;
        }

        [MonoPInvokeCallback(typeof(gpum_stats_desc_rename))]
        private static byte* Rename(void* token, byte* name)
        {
            try
            {
                return Callback.Target<Renaming>(token).Apply(Utf8.Decode(name));
            }
            catch (Exception exception)
            {
                Callback.Fail(token, exception);
                return null;
            }
        }

        /// <summary>Holds the latest name, which the library copies only after the callback has returned.</summary>
        private sealed class Renaming
        {
            private readonly Func<string, string?> rename;
            private IntPtr latest;

            public Renaming(Func<string, string?> rename) => this.rename = rename;

            ~Renaming() => Marshal.FreeCoTaskMem(latest);

            public byte* Apply(string name)
            {
                IntPtr renamed = rename(name) is string text ? Marshal.StringToCoTaskMemUTF8(text) : IntPtr.Zero;
                Marshal.FreeCoTaskMem(latest);
                return (byte*)(latest = renamed);
            }
        }
    }
}
