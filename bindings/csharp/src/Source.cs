using System.Collections.Generic;
using System.Linq;
using GpuMetrics.Native;

namespace GpuMetrics
{
    public sealed class SourceOptions
    {
        /// <summary>The provider, such as "vulkan". Default: a composite of every available one that fits.</summary>
        public string? Name { get; set; }

        /// <summary>A selection that the composite is meant for. A provider that it names is included, even
        /// "simulated".</summary>
        public string? Selection { get; set; }

        public SourceType Type { get; set; }

        /// <summary>Leaves out sources of other APIs.</summary>
        public GraphicsApi GraphicsApi { get; set; }

        /// <summary>Keeps metrics that have one of these bits. Default: all.</summary>
        public Category Categories { get; set; }

        /// <summary>Includes the expert groups.</summary>
        public bool ExtraGroups { get; set; }

        /// <summary>Whose `process.*` metrics it gives. Default: this process.</summary>
        public int ProcessId { get; set; }

        public DeviceId Device { get; set; }

        /// <summary>An NVIDIA chip such as "GH100", to list and plan its counters with no GPU.</summary>
        public string? Chip { get; set; }
    }

    /// <summary>The catalogue of one provider on one device, or a composite of several. Indices never shift.</summary>
    public sealed unsafe partial class Source : Handle
    {
        public Source(Context context, SourceOptions? options = null)
            : base(Create(context, options ?? new()), context) { }

        public Source(Context context, string name) : this(context, new SourceOptions { Name = name }) { }

        internal Source(gpum_source raw, object keptAlive) : base(raw.id, keptAlive) { }

        private delegate Result Finder(gpum_source source, byte* name, uint* index);

        private delegate Result Matcher(gpum_source source, byte* pattern, uint* indices, uint capacity, uint* count);

        internal gpum_source Raw => new() { id = OpenId };

        /// <summary>Joins sources of one context and device. Dispose yours whenever you like.</summary>
        public static Source Combine(params Source[] children)
        {
            gpum_source composite;
            fixed (gpum_source* raw = children.Select(child => child.Raw).ToArray())
                Api.gpum_source_create_composite(raw, (uint)children.Length, &composite).OrThrow();
            return new Source(composite, children.Clone());
        }

        public SourceInfo GetInfo()
        {
            using Lease lease = Hold();
            gpum_source_info info = gpum_source_info.Empty;
            Check(Api.gpum_source_get_info(Raw, &info));
            return new SourceInfo(info);
        }

        /// <summary>A new handle, which you dispose, to a composite's child.</summary>
        public Source GetChild(int index)
        {
            gpum_source child;
            Check(Api.gpum_source_get_child(Raw, (uint)index, &child));
            return new Source(child, this);
        }

        public MetricInfo GetMetric(int index)
        {
            using Lease lease = Hold();
            gpum_metric_info info = gpum_metric_info.Empty;
            Check(Api.gpum_source_get_metric(Raw, (uint)index, &info));
            return new MetricInfo(info);
        }

        public IReadOnlyList<MetricInfo> GetMetrics() => Indices.Map(GetInfo().MetricCount, GetMetric);

        public GroupInfo GetGroup(int index)
        {
            using Lease lease = Hold();
            gpum_group_info info = gpum_group_info.Empty;
            Check(Api.gpum_source_get_group(Raw, (uint)index, &info));
            return new GroupInfo(info);
        }

        public IReadOnlyList<GroupInfo> GetGroups() => Indices.Map(GetInfo().GroupCount, GetGroup);

        /// <summary>The index of a URI or a portable name. The exception suggests near matches.</summary>
        public int FindMetric(string name) => Find(Api.gpum_source_find_metric, name);

        /// <summary>The index of a metric, from its group's index and the driver's number for it.</summary>
        public int FindMetric(int group, uint id)
        {
            uint index;
            Check(Api.gpum_source_find_metric_by_id(Raw, (uint)group, id, &index));
            return (int)index;
        }

        /// <summary>The indices of the metrics that match a `*` pattern, supported or not.</summary>
        public IReadOnlyList<int> MatchMetrics(string pattern) => Match(Api.gpum_source_match_metrics, pattern);

        /// <summary>Reads a time-based metric now. Any other has the status unsupported.</summary>
        public Value Read(int metric)
        {
            gpum_metric_info info = gpum_metric_info.Empty;
            ulong bits;
            Status status;
            Check(Api.gpum_source_get_metric(Raw, (uint)metric, &info));
            Check(Api.gpum_source_read(Raw, (uint)metric, &bits, &status));
            return new Value(bits, info.storage, status);
        }

        /// <inheritdoc cref="Read(int)"/>
        public Value Read(string name) => Read(FindMetric(name));

        /// <summary>Resolves a selection. Naming a prototype's URI instantiates and prepares it.</summary>
        public IReadOnlyList<Column> Select(string selection)
        {
            using var arena = new Arena();
            gpum_selection raw;
            Check(Api.gpum_selection_create(Raw, arena.Text(selection), &raw));
            try
            {
                gpum_selection_info info = gpum_selection_info.Empty;
                Check(Api.gpum_selection_get_info(raw, &info));
                return Column.List(info.columns, info.column_count, info.column_stride);
            }
            finally
            {
                Api.gpum_selection_destroy(raw);
            }
        }

        public Plan Plan(string selection, PassMode mode = PassMode.Rotate)
        {
            using var arena = new Arena();
            gpum_plan plan;
            Check(Api.gpum_plan_create(Raw, arena.Text(selection), mode, &plan));
            return GpuMetrics.Plan.Take(plan);
        }

        private protected override Result Destroy() => Api.gpum_source_destroy(new() { id = Id });

        private static ulong Create(Context context, SourceOptions options)
        {
            using var arena = new Arena();
            var desc = new gpum_source_desc
            {
                struct_size = gpum_source_desc.Size,
                type = options.Type,
                graphics_api = options.GraphicsApi,
                categories = options.Categories,
                flags = options.ExtraGroups ? Api.GPUM_SOURCE_EXTRA_GROUPS : 0,
                process_id = Unsigned.Of(options.ProcessId, nameof(options.ProcessId)),
                device = options.Device.Raw,
                name = arena.Text(options.Name),
                selection = arena.Text(options.Selection),
                chip = arena.Text(options.Chip),
            };
            gpum_source source;
            context.Check(Api.gpum_source_create(context.Raw, &desc, &source));
            return source.id;
        }

        private int Find(Finder find, string name)
        {
            using var arena = new Arena();
            uint index;
            Check(find(Raw, arena.Text(name), &index));
            return (int)index;
        }

        private int[] Match(Matcher match, string pattern)
        {
            using var arena = new Arena();
            byte* text = arena.Text(pattern);
            uint count;
            Check(match(Raw, text, null, 0, &count));
            var indices = new int[count];
            fixed (int* first = indices) Check(match(Raw, text, (uint*)first, count, &count));
            return indices;
        }
    }
}
