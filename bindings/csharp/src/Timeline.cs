using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Collects the process's events until it is disposed. A process has one at a time.</summary>
    public sealed unsafe class Timeline : Producer
    {
        /// <param name="context">Has its log.</param>
        /// <param name="isPaused">Starts it paused.</param>
        /// <param name="bufferBytes">For all threads' events until they are collected. Default: 32 MiB.</param>
        /// <param name="activity">Comma-separated sources of GPU activity: "nvidia.activity", "powervr".</param>
        public Timeline(Context context, bool isPaused = false, long bufferBytes = 0, string? activity = null)
            : base(Create(context, isPaused, bufferBytes, activity), context) => MonoShutdown.Watch(this);

        private gpum_timeline Raw => new() { id = OpenId };

        /// <summary>Gives the readers all that has been recorded, which they otherwise get within about 10
        /// ms.</summary>
        public void Flush() => Check(Api.gpum_timeline_flush(Raw));

        /// <summary>While it is paused nothing is recorded, but for the ends of zones that are open.</summary>
        public void Pause() => Check(Api.gpum_timeline_pause(Raw));

        public void Resume() => Check(Api.gpum_timeline_resume(Raw));

        public TimelineInfo GetInfo()
        {
            gpum_timeline_info info = gpum_timeline_info.Empty;
            Check(Api.gpum_timeline_get_info(Raw, &info));
            return new TimelineInfo(info);
        }

        internal override Result AddTo(gpum_capture capture) => Api.gpum_capture_add_timeline(capture, Raw);

        private protected override Result CreateReader(gpum_reader_desc* desc, gpum_reader* reader) =>
            Api.gpum_timeline_create_reader(Raw, desc, reader);

        private protected override Result Destroy() => Api.gpum_timeline_destroy(new() { id = Id });

        private static ulong Create(Context context, bool isPaused, long bufferBytes, string? activity)
        {
            using var arena = new Arena();
            gpum_timeline_desc desc = gpum_timeline_desc.Empty;
            desc.is_paused = isPaused ? 1u : 0u;
            desc.buffer_bytes = Unsigned.Of(bufferBytes, nameof(bufferBytes));
            desc.activity = arena.Text(activity);
            gpum_timeline timeline;
            context.Check(Api.gpum_timeline_create(context.Raw, &desc, &timeline));
            return timeline.id;
        }
    }
}
