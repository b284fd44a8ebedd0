using System;
using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A copy of the last complete frame, and of the window that ends with it.</summary>
    public sealed unsafe class Snapshot
    {
        internal Snapshot(gpum_snapshot raw)
        {
            Frame = new FrameInfo(*raw.frame);
            FrameCount = (int)raw.frame_count;
            Columns = Column.List(raw.columns, raw.column_count, raw.column_stride);
            var entries = new SnapshotEntry[raw.entry_count];
            for (int i = 0; i < entries.Length; i++) entries[i] = new SnapshotEntry(raw, i);
            Entries = entries;
        }

        public FrameInfo Frame { get; }

        /// <summary>In the window.</summary>
        public int FrameCount { get; }

        public IReadOnlyList<Column> Columns { get; }

        /// <summary>One for each path seen in the window, in tree order.</summary>
        public IReadOnlyList<SnapshotEntry> Entries { get; }
    }

    public sealed unsafe class SnapshotEntry
    {
        internal SnapshotEntry(in gpum_snapshot raw, int entry)
        {
            Name = Utf8.Decode(raw.names[entry]);
            Queue = Utf8.Decode(raw.queue_names[entry]);
            (Path, Depth, Calls) = ((int)raw.paths[entry], (int)raw.depths[entry], (int)raw.calls[entry]);
            gpum_summary* first = Strided.At(raw.summaries, raw.summary_stride, entry);
            Summaries = Summary.List(first, raw.column_count, raw.summary_stride * raw.entry_count);
        }

        public string Name { get; }

        /// <summary>Empty if it has no one queue.</summary>
        public string Queue { get; }

        /// <summary>A stable key for a row of an overlay.</summary>
        public int Path { get; }

        /// <summary>0 for the frame.</summary>
        public int Depth { get; }

        /// <summary>Rows with this path in the frame. May be 0.</summary>
        public int Calls { get; }

        /// <summary>One for each column.</summary>
        public IReadOnlyList<Summary> Summaries { get; }
    }

    /// <summary>One element for each frame of the window that had the entry.</summary>
    public sealed unsafe class Series
    {
        /// <summary>In place of a column: rows with the entry's path.</summary>
        public const int Calls = (int)Api.GPUM_SERIES_CALLS;

        /// <summary>In place of a column of entry 0: as in <see cref="FrameInfo"/>, or from one frame to the
        /// next.</summary>
        public const int BusyNs = (int)Api.GPUM_SERIES_BUSY, SpanNs = (int)Api.GPUM_SERIES_SPAN,
            IntervalNs = (int)Api.GPUM_SERIES_INTERVAL;

        internal Series(in gpum_series raw)
        {
            Frames = new ReadOnlySpan<ulong>(raw.frames, (int)raw.count).ToArray();
            Values = new ReadOnlySpan<double>(raw.values, (int)raw.count).ToArray();
            Statuses = new ReadOnlySpan<Status>(raw.statuses, (int)raw.count).ToArray();
            Summary = new Summary(*raw.summary);
        }

        public IReadOnlyList<ulong> Frames { get; }

        /// <summary>NaN unless valid.</summary>
        public IReadOnlyList<double> Values { get; }

        public IReadOnlyList<Status> Statuses { get; }

        public Summary Summary { get; }
    }
}
