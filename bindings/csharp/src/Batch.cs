using System;
using System.Collections.Generic;
using System.Threading;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Finished rows, or a timeline's events.</summary>
    /// <remarks>Each span's array is copied when it is first asked for, and outlives the batch.</remarks>
    public sealed unsafe class Batch : Handle
    {
        private const int RowArrays = 12;
        private const long UnreportedBytes = 16 << 20;
        private static long bytesOfAll;
        internal readonly gpum_batch Raw;
        private readonly bool isReported;
        private Array?[]? copies;
        private Column[]? columns;
        private Track[]? tracks;
        private StreamInfo? stream;

        internal Batch(in gpum_batch raw) : base(raw.handle.id, null)
        {
            Raw = raw;
            // Reporting memory brings on full collections, so it waits until batches are piling up.
            isReported = Interlocked.Add(ref bytesOfAll, RoughBytes) > UnreportedBytes;
            if (isReported) GC.AddMemoryPressure(RoughBytes);
        }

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

        public ReadOnlySpan<ulong> Frames => Copied(0, Raw.frames);

        /// <summary>ulong.MaxValue for a frame or a reserved scope.</summary>
        public ReadOnlySpan<ulong> Submits => Copied(1, Raw.submits);

        /// <summary>Indices of <see cref="GetQueueNames"/>. uint.MaxValue where a row has no one queue.</summary>
        public ReadOnlySpan<uint> Queues => Copied(2, Raw.queues);

        public ReadOnlySpan<ulong> Ids => Copied(3, Raw.ids);

        public ReadOnlySpan<ulong> Parents => Copied(4, Raw.parents);

        /// <summary>Indices of <see cref="GetPathTree"/>.</summary>
        public ReadOnlySpan<uint> Paths => Copied(5, Raw.paths);

        public ReadOnlySpan<Boundary> Boundaries => Copied(6, Raw.boundaries);

        /// <summary>Among the frame's scopes of the row's boundary.</summary>
        public ReadOnlySpan<uint> BoundaryIndices => Copied(7, Raw.indices);

        public ReadOnlySpan<ulong> Tags => Copied(8, Raw.tags);

        /// <summary>long.MinValue where it was not measured.</summary>
        public ReadOnlySpan<long> StartNs => Copied(9, Raw.start_ns);

        /// <inheritdoc cref="StartNs"/>
        public ReadOnlySpan<long> EndNs => Copied(10, Raw.end_ns);

        public ReadOnlySpan<RowFlags> Flags => Copied(11, (RowFlags*)Raw.flags);

        internal gpum_batch_handle RawHandle => new() { id = OpenId };

        private long RoughBytes =>
            2048 + (Raw.row_count * (80 + (9L * Raw.column_count))) + ((long)Raw.event_count * Raw.event_stride);

        /// <summary>A column's bits, in its storage type. They mean nothing without its <see
        /// cref="Statuses"/>.</summary>
        public ReadOnlySpan<ulong> Values(int column) =>
            Copied(RowArrays + (2 * column), Raw.values + FirstCell(column));

        public ReadOnlySpan<Status> Statuses(int column) =>
            Copied(RowArrays + (2 * column) + 1, Raw.statuses + FirstCell(column));

        /// <summary>Writes a column, with NaN for each value that is not valid. It makes no garbage.</summary>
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

        private protected override void AfterDestroy()
        {
            Interlocked.Add(ref bytesOfAll, -RoughBytes);
            if (isReported) GC.RemoveMemoryPressure(RoughBytes);
        }

        private T Copy<T>(Func<gpum_batch, T> copy)
        {
            using Lease lease = Hold();
            return copy(Raw);
        }

        // A span of the library's memory would not keep the batch alive, so the finaliser could never release it.
        private ReadOnlySpan<T> Copied<T>(int slot, T* first) where T : unmanaged
        {
            _ = OpenId;
            copies ??= new Array?[RowArrays + (2 * Raw.column_count)];
            if (copies[slot] is T[] known) return known;
            using Lease lease = Hold();
            T[] copy = new ReadOnlySpan<T>(first, RowCount).ToArray();
            copies[slot] = copy;
            return copy;
        }
    }
}
