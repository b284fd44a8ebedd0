using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Joins a <see cref="CustomSource"/> to the library's callbacks.</summary>
    public static unsafe class CustomSources
    {
        private static readonly gpum_custom_source_desc Functions = new()
        {
            destroy = Callback.Pointer<gpum_custom_source_desc_destroy>(Destroy),
            write_timestamp = Callback.Pointer<gpum_custom_source_desc_write_timestamp>(WriteTimestamp),
            read_timestamps = Callback.Pointer<gpum_custom_source_desc_read_timestamps>(ReadTimestamps),
            read_clock = Callback.Pointer<gpum_custom_source_desc_read_clock>(ReadClock),
            begin_query = Callback.Pointer<gpum_custom_source_desc_begin_query>(BeginQuery),
            end_query = Callback.Pointer<gpum_custom_source_desc_end_query>(EndQuery),
            read_query = Callback.Pointer<gpum_custom_source_desc_read_query>(ReadQuery),
            read_now = Callback.Pointer<gpum_custom_source_desc_read_now>(ReadNow),
        };

        /// <summary>Adds a provider, for sources and sessions that are created afterwards. A context holds at most
        /// 8.</summary>
        public static void AddSource(this Context context, CustomSource source)
        {
            using Handle.Lease lease = context.Hold();
            using var arena = new Arena();
            var desc = new gpum_custom_source_desc
            {
                struct_size = gpum_custom_source_desc.Size,
                name = arena.Text(source.Name),
                description = arena.Text(source.Description),
                destroy = Functions.destroy,
                slot_count = Unsigned.Of(source.SlotCount, nameof(source.SlotCount)),
                group_count = (uint)source.Groups.Count,
                group_stride = (uint)sizeof(gpum_custom_group),
                metric_count = (uint)source.Metrics.Count,
                metric_stride = (uint)sizeof(gpum_custom_metric),
            };
            desc.groups = arena.Array<gpum_custom_group>((int)desc.group_count);
            for (int i = 0; i < desc.group_count; i++)
            {
                CustomGroup group = source.Groups[i];
                desc.groups[i] = new()
                {
                    symbol = arena.Text(group.Symbol),
                    name = arena.Text(group.Name),
                    max_metrics_per_pass = Unsigned.Of(group.MaxMetricsPerPass, nameof(group.MaxMetricsPerPass)),
                    exclusive_set = group.ExclusiveSet,
                };
            }
            desc.metrics = arena.Array<gpum_custom_metric>((int)desc.metric_count);
            for (int i = 0; i < desc.metric_count; i++)
            {
                CustomMetric metric = source.Metrics[i];
                desc.metrics[i] = new()
                {
                    key = arena.Text(metric.Key),
                    portable_name = arena.Text(metric.PortableName),
                    name = arena.Text(metric.Name),
                    description = arena.Text(metric.Description),
                    unit = arena.Text(metric.Unit),
                    group = (uint)metric.Group,
                    categories = metric.Categories,
                    kind = metric.Kind,
                    storage = metric.Storage,
                    aggregation = metric.Aggregation,
                    direction = metric.Direction,
                };
            }
            SetFunctions(source, ref desc);
            Callback callback = Callback.For(source)!;
            desc.user_data = callback.Token;
            Api.gpum_context_add_source(context.Raw, &desc).OrDiscard(callback);
        }

        private static void SetFunctions(CustomSource source, ref gpum_custom_source_desc desc)
        {
            if (source is ISampledSource) desc.read_now = Functions.read_now;
            if (source is IClockSource) desc.read_clock = Functions.read_clock;
            if (source is ITimestampSource timer)
            {
                (desc.timestamp_bits, desc.timestamp_period_ns) = ((uint)timer.TimestampBits, timer.TimestampPeriodNs);
                (desc.write_timestamp, desc.read_timestamps) = (Functions.write_timestamp, Functions.read_timestamps);
            }
            if (source is IQuerySource queries)
            {
                desc.flags = (queries.Nests ? Api.GPUM_CUSTOM_NESTS : 0)
                    | (queries.IsOnHost ? Api.GPUM_CUSTOM_ON_HOST : 0);
                (desc.begin_query, desc.end_query, desc.read_query) =
                    (Functions.begin_query, Functions.end_query, Functions.read_query);
            }
        }

        private static ReadOnlySpan<int> MetricsOf(gpum_custom_query* query) =>
            new(query->metrics, (int)query->metric_count);

        private static Result Fail(void* token, Exception exception)
        {
            try { Callback.Target<CustomSource>(token).OnException(exception); }
            catch (Exception second) { Callback.Fail(token, second); }
            return Result.ErrorFailed;
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_destroy))]
        private static void Destroy(void* token) => Callback.Remove(token);

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_write_timestamp))]
        private static void WriteTimestamp(void* token, void* commands, uint slot)
        {
            try { Callback.Target<ITimestampSource>(token).WriteTimestamp((IntPtr)commands, (int)slot); }
            catch (Exception exception) { Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_read_timestamps))]
        private static Result ReadTimestamps(void* token, uint firstSlot, uint count, ulong* ticks)
        {
            var span = new Span<ulong>(ticks, (int)count);
            try { return Callback.Target<ITimestampSource>(token).ReadTimestamps((int)firstSlot, span); }
            catch (Exception exception) { return Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_read_clock))]
        private static Result ReadClock(void* token, ulong* ticks)
        {
            try { return Callback.Target<IClockSource>(token).ReadClock(out *ticks); }
            catch (Exception exception) { return Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_begin_query))]
        private static void BeginQuery(void* token, void* commands, gpum_custom_query* query)
        {
            int slot = (int)query->slot;
            try { Callback.Target<IQuerySource>(token).BeginQuery((IntPtr)commands, slot, MetricsOf(query)); }
            catch (Exception exception) { Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_end_query))]
        private static void EndQuery(void* token, void* commands, gpum_custom_query* query)
        {
            try { Callback.Target<IQuerySource>(token).EndQuery((IntPtr)commands, (int)query->slot, MetricsOf(query)); }
            catch (Exception exception) { Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_read_query))]
        private static Result ReadQuery(void* token, gpum_custom_query* query, ulong* values)
        {
            var span = new Span<ulong>(values, (int)query->metric_count);
            try { return Callback.Target<IQuerySource>(token).ReadQuery((int)query->slot, MetricsOf(query), span); }
            catch (Exception exception) { return Fail(token, exception); }
        }

        [MonoPInvokeCallback(typeof(gpum_custom_source_desc_read_now))]
        private static Result ReadNow(void* token, uint metric, ulong* value)
        {
            try { return Callback.Target<ISampledSource>(token).ReadNow((int)metric, out *value); }
            catch (Exception exception) { return Fail(token, exception); }
        }
    }
}
