using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>One option of a prototype. 1 switches on a latency or a normalization.</summary>
    public readonly struct OptionValue
    {
        public OptionValue(OptionType type, ulong value = 1) => (Type, Value, Symbol) = (type, value, null);

        /// <summary>A vendor's option.</summary>
        public OptionValue(string symbol, ulong value) => (Type, Value, Symbol) = (OptionType.Vendor, value, symbol);

        public OptionType Type { get; }

        public ulong Value { get; }

        public string? Symbol { get; }
    }

    public sealed unsafe partial class Source
    {
        // Removing an instance shifts the indices by which another thread may be listing them.
        private readonly object instancesLock = new();

        public MetricInfo GetPrototype(int index)
        {
            using Lease lease = Hold();
            gpum_metric_info info = gpum_metric_info.Empty;
            Check(Api.gpum_source_get_prototype(Raw, (uint)index, &info));
            return new MetricInfo(info);
        }

        public IReadOnlyList<MetricInfo> GetPrototypes() => Indices.Map(GetInfo().PrototypeCount, GetPrototype);

        public int FindPrototype(string name) => Find(Api.gpum_source_find_prototype, name);

        public IReadOnlyList<int> MatchPrototypes(string pattern) => Match(Api.gpum_source_match_prototypes, pattern);

        public IReadOnlyList<OptionInfo> GetOptions(int prototype)
        {
            using Lease lease = Hold();
            return Indices.Map(GetPrototype(prototype).OptionCount, index =>
            {
                gpum_option_info info = gpum_option_info.Empty;
                Check(Api.gpum_source_get_option(Raw, (uint)prototype, (uint)index, &info));
                return new OptionInfo(info);
            });
        }

        /// <summary>Adds an instance, which <see cref="Prepare"/> makes a metric. Null keeps the source's
        /// text.</summary>
        public InstanceInfo Instantiate(int prototype, IReadOnlyList<OptionValue> options, string? name = null,
            string? symbol = null, string? description = null, string? unit = null)
        {
            using var arena = new Arena();
            gpum_option_value* values = arena.Array<gpum_option_value>(options.Count);
            for (int i = 0; i < options.Count; i++)
            {
                OptionValue option = options[i];
                values[i] = new() { type = option.Type, value = option.Value, symbol = arena.Text(option.Symbol) };
            }
            var desc = new gpum_instance_desc
            {
                struct_size = gpum_instance_desc.Size,
                prototype = (uint)prototype,
                option_count = (uint)options.Count,
                option_stride = (uint)sizeof(gpum_option_value),
                options = values,
                name = arena.Text(name),
                symbol = arena.Text(symbol),
                description = arena.Text(description),
                unit = arena.Text(unit),
            };
            using Lease lease = Hold();
            gpum_instance_info info = gpum_instance_info.Empty;
            Check(Api.gpum_source_instantiate(Raw, &desc, &info));
            return new InstanceInfo(info);
        }

        /// <summary>Pending and prepared.</summary>
        public IReadOnlyList<InstanceInfo> GetInstances()
        {
            using Lease lease = Hold();
            lock (instancesLock)
            {
                return Indices.Map(GetInfo().InstanceCount, index =>
                {
                    gpum_instance_info info = gpum_instance_info.Empty;
                    Check(Api.gpum_source_get_instance(Raw, (uint)index, &info));
                    return new InstanceInfo(info);
                });
            }
        }

        /// <summary>Removes a pending instance. A prepared one stays.</summary>
        public void RemoveInstance(string uri)
        {
            using var arena = new Arena();
            lock (instancesLock) Check(Api.gpum_source_remove_instance(Raw, arena.Text(uri)));
        }

        /// <summary>Packs the pending instances into new groups, whose names and symbols start with the
        /// prefixes.</summary>
        public void Prepare(string? namePrefix = null, string? symbolPrefix = null)
        {
            using var arena = new Arena();
            Check(Api.gpum_source_prepare(Raw, arena.Text(namePrefix), arena.Text(symbolPrefix)));
        }
    }
}
