using System.Collections;
using System.Collections.Generic;

namespace GpuMetrics
{
    /// <summary>A scope, a frame or a sample. Reading it throws once its batch is disposed.</summary>
    public readonly unsafe struct Row
    {
        private readonly Batch batch;

        internal Row(Batch batch, int index) => (this.batch, Index) = (batch, index);

        /// <summary>In its batch.</summary>
        public int Index { get; }

        public string Name => Text(batch.Raw.names, Index);

        public ulong Frame => Read(batch.Raw.frames);

        /// <summary>Null for a frame or a reserved scope.</summary>
        public ulong? Submit => Optional.Value(Read(batch.Raw.submits));

        /// <summary>Null if it has no one queue.</summary>
        public string? Queue =>
            Optional.Index(Read(batch.Raw.queues)) is int queue ? Text(batch.Raw.queue_names, queue) : null;

        /// <summary>Unique in the session, never 0.</summary>
        public ulong Id => Read(batch.Raw.ids);

        /// <summary>The parent's id. An outermost scope's parent is its frame; a frame's is 0.</summary>
        public ulong Parent => Read(batch.Raw.parents);

        /// <summary>The same for the same chain of names, all session long.</summary>
        public int Path => (int)Read(batch.Raw.paths);

        public Boundary Boundary => Read(batch.Raw.boundaries);

        /// <summary>Among the frame's scopes of its boundary.</summary>
        public int BoundaryIndex => (int)Read(batch.Raw.indices);

        public ulong Tag => Read(batch.Raw.tags);

        public long? StartNs => Optional.Time(Read(batch.Raw.start_ns));

        public long? EndNs => Optional.Time(Read(batch.Raw.end_ns));

        public RowFlags Flags => (RowFlags)Read(batch.Raw.flags);

        public Value this[int column]
        {
            get
            {
                long cell = batch.FirstCell(column) + Index;
                using Handle.Lease lease = batch.Hold();
                Storage storage = Strided.At(batch.Raw.columns, batch.Raw.column_stride, column)->storage;
                return new Value(batch.Raw.values[cell], storage, batch.Raw.statuses[cell]);
            }
        }

        /// <summary>By the column's name as it was selected.</summary>
        public Value this[string column] => this[batch.FindColumn(column)];

        private T Read<T>(T* items) where T : unmanaged
        {
            using Handle.Lease lease = batch.Hold();
            return items[Index];
        }

        private string Text(byte** items, int index)
        {
            using Handle.Lease lease = batch.Hold();
            return Utf8.Decode(items[index]);
        }
    }

    public readonly struct RowList : IReadOnlyList<Row>
    {
        private readonly Batch batch;

        internal RowList(Batch batch) => this.batch = batch;

        public int Count => batch.RowCount;

        public Row this[int index] => new(batch, Indices.Check(index, Count));

        public IEnumerator<Row> GetEnumerator()
        {
            for (int i = 0; i < Count; i++) yield return new Row(batch, i);
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
