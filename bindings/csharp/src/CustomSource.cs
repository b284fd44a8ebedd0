using System;
using System.Collections.Generic;

namespace GpuMetrics
{
    /// <summary>A source of your own. Implement any of <see cref="ISampledSource"/>, <see cref="IQuerySource"/>,
    /// <see cref="ITimestampSource"/> and <see cref="IClockSource"/>, and call <see cref="CustomSources.AddSource"/>.
    /// It is experimental, as in C.</summary>
    /// <remarks>Its methods must not wait or call the library. A read that throws drops its result. Values are the
    /// bits of each metric's storage type.</remarks>
    public abstract class CustomSource
    {
        /// <summary>The name has letters, digits, '_' and '.'.</summary>
        protected CustomSource(string name, string? description = null) => (Name, Description) = (name, description);

        public string Name { get; }

        public string? Description { get; }

        public IList<CustomGroup> Groups { get; } = new List<CustomGroup>();

        public IList<CustomMetric> Metrics { get; } = new List<CustomMetric>();

        /// <summary>The library numbers the slots of timestamps and queries from 0. Default: 65,536.</summary>
        public int SlotCount { get; set; }

        /// <summary>Gets what one of its methods threw, which cannot pass through the library.</summary>
        protected internal virtual void OnException(Exception exception) { }
    }

    public sealed class CustomGroup
    {
        public CustomGroup(string symbol) => Symbol = symbol;

        public string Symbol { get; }

        public string? Name { get; set; }

        /// <summary>Default: no limit.</summary>
        public int MaxMetricsPerPass { get; set; }

        /// <summary>Groups that share a number other than 0 need a pass each.</summary>
        public uint ExclusiveSet { get; set; }
    }

    public sealed class CustomMetric
    {
        /// <summary>Its URI is the source's name, a colon and the key.</summary>
        public CustomMetric(string key) => Key = key;

        public string Key { get; }

        public string? PortableName { get; set; }

        public string? Name { get; set; }

        public string? Description { get; set; }

        public string? Unit { get; set; }

        /// <summary>Indexes the source's groups, if there are any.</summary>
        public int Group { get; set; }

        public Category Categories { get; set; }

        public Kind Kind { get; set; }

        public Storage Storage { get; set; }

        /// <summary>Only a sum has a value for a scope that is measured in several pieces.</summary>
        public Aggregation Aggregation { get; set; }

        public Direction Direction { get; set; }
    }

    /// <summary>Serves <see cref="Source.Read(int)"/> and samplers, each on a thread of its own.</summary>
    public interface ISampledSource
    {
        Result ReadNow(int metric, out ulong value);
    }

    /// <summary>Measures the metrics of one pass for each scope.</summary>
    public interface IQuerySource
    {
        /// <summary>Several queries can be active at once. Otherwise a scope's is ended around each child's.</summary>
        bool Nests { get; }

        /// <summary>Queries record no command, so they need no counting recorder.</summary>
        bool IsOnHost { get; }

        void BeginQuery(IntPtr commands, int slot, ReadOnlySpan<int> metrics);

        void EndQuery(IntPtr commands, int slot, ReadOnlySpan<int> metrics);

        /// <summary>NotReady to be asked again. An error drops the result.</summary>
        Result ReadQuery(int slot, ReadOnlySpan<int> metrics, Span<ulong> values);
    }

    /// <summary>Gives gpu.duration and start times to a <see cref="CommandSession"/>.</summary>
    public interface ITimestampSource
    {
        int TimestampBits { get; }

        double TimestampPeriodNs { get; }

        void WriteTimestamp(IntPtr commands, int slot);

        /// <summary>NotReady to be asked again. An error drops the result.</summary>
        Result ReadTimestamps(int firstSlot, Span<ulong> ticks);
    }

    /// <summary>Makes start times exact.</summary>
    public interface IClockSource : ITimestampSource
    {
        Result ReadClock(out ulong ticks);
    }
}
