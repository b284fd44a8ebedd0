using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Finished rows, or a timeline's events.</summary>
    /// <remarks>The spans are the library's own memory, and must not be used once the batch is disposed. A batch that
    /// has given one is never finalised, so dispose it. Everything else is checked.</remarks>
    public sealed unsafe class Batch : Handle
    {
        internal readonly gpum_batch Raw;
        private Column[]? columns;
        private Track[]? tracks;
        private StreamInfo? stream;
        private bool hasLentMemory;

        internal Batch(in gpum_batch raw) : base(raw.handle.id, null) => Raw = raw;

        public int RowCount => (int)Raw.row_count;

        /// <summary>Rows that the reader has lost so far by falling behind, or that its capture did.</summary>
        public ulong DroppedRows => Raw.dropped_rows;

        public ulong DroppedEvents => Raw.dropped_events;

        /// <summary>A queue's rows come in submit order, with parents before children.</summary>
        public RowList Rows => new(this);

        public IReadOnlyList<Column> Columns => columns ??= Copy(batch =>
            Column.List(batch.columns, batch.column_count, batch.column_stride));

        public IReadOnlyList<Track> Tracks => tracks ??= Copy(batch =>
            Track.List(batch.tracks, batch.track_count, batch.track_stride));

        /// <summary>What made the batch.</summary>
        public StreamInfo Stream => stream ??= Copy(batch => new StreamInfo(*batch.stream));

        public ReadOnlySpan<ulong> Frames => Lend(Raw.frames);

        /// <summary>ulong.MaxValue for a frame or a reserved scope.</summary>
        public ReadOnlySpan<ulong> Submits => Lend(Raw.submits);

        /// <summary>Indices of <see cref="GetQueueNames"/>. uint.MaxValue where a row has no one queue.</summary>
        public ReadOnlySpan<uint> Queues => Lend(Raw.queues);

        public ReadOnlySpan<ulong> Ids => Lend(Raw.ids);

        public ReadOnlySpan<ulong> Parents => Lend(Raw.parents);

        /// <summary>Indices of <see cref="GetPathTree"/>.</summary>
        public ReadOnlySpan<uint> Paths => Lend(Raw.paths);

        public ReadOnlySpan<Boundary> Boundaries => Lend(Raw.boundaries);

        /// <summary>Among the frame's scopes of the row's boundary.</summary>
        public ReadOnlySpan<uint> BoundaryIndices => Lend(Raw.indices);

        public ReadOnlySpan<ulong> Tags => Lend(Raw.tags);

        /// <summary>long.MinValue where it was not measured.</summary>
        public ReadOnlySpan<long> StartNs => Lend(Raw.start_ns);

        /// <inheritdoc cref="StartNs"/>
        public ReadOnlySpan<long> EndNs => Lend(Raw.end_ns);

        public ReadOnlySpan<RowFlags> Flags => Lend((RowFlags*)Raw.flags);

        internal gpum_batch_handle RawHandle => new() { id = OpenId };

        /// <summary>A column's bits, in its storage type. They mean nothing without its <see
        /// cref="Statuses"/>.</summary>
        public ReadOnlySpan<ulong> Values(int column) => Lend(Raw.values + FirstCell(column));

        public ReadOnlySpan<Status> Statuses(int column) => Lend(Raw.statuses + FirstCell(column));

        /// <summary>Writes a column, with NaN for each value that is not valid.</summary>
        public void ReadDoubles(int column, Span<double> values)
        {
            if (values.Length < RowCount) throw new ArgumentException($"There are {RowCount} rows.", nameof(values));
            if (RowCount == 0) return;
            fixed (double* first = values)
                Check(Api.gpum_batch_read_doubles(RawHandle, (uint)column, first, (uint)RowCount));
        }

        /// <summary>The index of a column, by its name as it was selected.</summary>
        public int FindColumn(string name)
        {
            for (int i = 0; i < Columns.Count; i++)
            {
                if (Columns[i].Name == name) return i;
            }
            throw new KeyNotFoundException($"The batch has no column \"{name}\".");
        }

        /// <summary>A frame's scope by its index among those of its boundary, or null if it is not in this
        /// batch.</summary>
        public Row? FindRow(ulong frame, Boundary boundary, int index)
        {
            uint row;
            Result result = Api.gpum_batch_find_row(RawHandle, frame, boundary, (uint)index, &row);
            if (result == Result.ErrorNotFound) return null;
            Check(result);
            return Rows[(int)row];
        }

        public IReadOnlyList<FrameInfo> GetCompletedFrames() => Copy(batch =>
            FrameInfo.List(batch.completed_frames, batch.completed_frame_count, batch.completed_frame_stride));

        public IReadOnlyList<SubmitRecord> GetSubmitRecords() => Copy(batch =>
            SubmitRecord.List(batch.submit_records, batch.submit_record_count, batch.submit_record_stride));

        public IReadOnlyList<string> GetQueueNames() => Copy(batch =>
            Indices.Map((int)batch.queue_count, i => Utf8.Decode(batch.queue_names[i])));

        /// <summary>Each path's last name, and the path without it. Path 0 is the frame.</summary>
        public IReadOnlyList<(string Name, int? Parent)> GetPathTree() => Copy(batch =>
            Indices.Map((int)batch.path_count,
                i => (Utf8.Decode(batch.path_names[i]), Optional.Index(batch.path_parents[i]))));

        /// <summary>Each thread's come in the order in which it recorded them.</summary>
        public IReadOnlyList<TimelineEvent> GetEvents() => Copy(batch =>
        {
            var names = new string?[batch.path_count];
            return Strided.Copy(batch.events, batch.event_count, batch.event_stride, raw =>
                new TimelineEvent(raw, names[raw.name_id] ??= Utf8.Decode(raw.name), Tracks[(int)raw.track]));
        });

        internal long FirstCell(int column) => (long)Indices.Check(column, (int)Raw.column_count) * RowCount;

        private protected override Result Destroy() => Api.gpum_batch_release(Raw.handle);

        private T Copy<T>(Func<gpum_batch, T> copy)
        {
            using Lease lease = Hold();
            return copy(Raw);
        }

        [SuppressMessage("Usage", "CA1816", Justification = "A span does not keep its owner alive.")]
        private ReadOnlySpan<T> Lend<T>(T* first) where T : unmanaged
        {
            _ = OpenId;
            if (!hasLentMemory) GC.SuppressFinalize(this);
            hasLentMemory = true;
            return new ReadOnlySpan<T>(first, RowCount);
        }
    }
}
