using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Measures a selection over one window of time after another. Each sample is a row.</summary>
    public sealed unsafe class Sampler : Producer
    {
        /// <summary>By default it measures "device.*" every 100 ms.</summary>
        public Sampler(Source source, string? metrics = null, TimeSpan period = default)
            : base(Create(source, metrics, period), source) => MonoShutdown.Watch(this);

        private gpum_sampler Raw => new() { id = OpenId };

        /// <summary>Starts a thread that takes a sample each period.</summary>
        public void Start() => Check(Api.gpum_sampler_start(Raw));

        public void Stop() => Check(Api.gpum_sampler_stop(Raw));

        /// <summary>Takes a sample on the calling thread, for a sampler that is not running.</summary>
        public void Tick() => Check(Api.gpum_sampler_tick(Raw));

        public SamplerInfo GetInfo()
        {
            gpum_sampler_info info = gpum_sampler_info.Empty;
            Check(Api.gpum_sampler_get_info(Raw, &info));
            return new SamplerInfo(info);
        }

        public Plan GetPlan()
        {
            gpum_plan plan;
            Check(Api.gpum_sampler_get_plan(Raw, &plan));
            return Plan.Take(plan);
        }

        internal override Result AddTo(gpum_capture capture) => Api.gpum_capture_add_sampler(capture, Raw);

        private protected override Result CreateReader(gpum_reader_desc* desc, gpum_reader* reader) =>
            Api.gpum_sampler_create_reader(Raw, desc, reader);

        private protected override Result Destroy() => Api.gpum_sampler_destroy(new() { id = Id });

        private static ulong Create(Source source, string? metrics, TimeSpan period)
        {
            using var arena = new Arena();
            gpum_sampler_desc desc = gpum_sampler_desc.Empty;
            desc.metrics = arena.Text(metrics);
            desc.period_ns = Nanoseconds.Of(period, nameof(period));
            gpum_sampler sampler;
            source.Check(Api.gpum_sampler_create(source.Raw, &desc, &sampler));
            return sampler.id;
        }
    }
}
