using System;
using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>One consumer's queue of batches. Readers never disturb each other.</summary>
    public unsafe class Reader : Handle
    {
        internal Reader(ulong id, object keptAlive) : base(id, keptAlive) { }

        /// <summary>True once a call has found that no batch will ever come again.</summary>
        public bool IsAtEnd { get; private set; }

        private protected gpum_reader Raw => new() { id = OpenId };

        /// <summary>The next batch, which you dispose, or null. It never waits.</summary>
        public Batch? Poll()
        {
            gpum_batch batch = gpum_batch.Empty;
            return Take(Api.gpum_reader_poll(Raw, &batch), &batch);
        }

        /// <summary>The next batch, which you dispose, or null after the timeout or at the end.</summary>
        public Batch? Wait(TimeSpan timeout)
        {
            gpum_batch batch = gpum_batch.Empty;
            return Take(Api.gpum_reader_wait(Raw, Nanoseconds.OfTimeout(timeout), &batch), &batch);
        }

        /// <summary>Every batch that is ready. Each is disposed when the loop moves on, so keep what you read
        /// and not the batch or its rows.</summary>
        public IEnumerable<Batch> Drain()
        {
            while (Poll() is Batch batch)
            {
                using (batch) yield return batch;
            }
        }

        private protected override Result Destroy() => Api.gpum_reader_destroy(new() { id = Id });

        private Batch? Take(Result result, gpum_batch* batch)
        {
            IsAtEnd |= Check(result) == Result.End;
            return result == Result.Success ? new Batch(*batch) : null;
        }
    }
}
