using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Hardware counters for scopes on the current CUDA context. Dispose it before that context.</summary>
    public sealed unsafe class CudaSession : Session
    {
        public CudaSession(Context context, string? metrics = null, PassMode passMode = PassMode.Rotate,
            int maxRanges = 0)
            : base(Create(context, metrics, passMode, maxRanges, out gpum_recorder recorder), context,
                usesDriver: true) =>
            Recorder = new Recorder(this, recorder);

        /// <summary>It lasts as long as the session. Ending a frame submits it.</summary>
        public Recorder Recorder { get; }

        private static ulong Create(Context context, string? metrics, PassMode passMode, int maxRanges,
            out gpum_recorder recorder)
        {
            using var arena = new Arena();
            gpum_cuda_session_desc desc = gpum_cuda_session_desc.Empty;
            desc.pass_mode = passMode;
            desc.metrics = arena.Text(metrics);
            desc.max_ranges = Unsigned.Of(maxRanges, nameof(maxRanges));
            gpum_session session;
            fixed (gpum_recorder* raw = &recorder)
                context.Check(Api.gpum_cuda_session_create(context.Raw, &desc, &session, raw));
            return session.id;
        }
    }
}
