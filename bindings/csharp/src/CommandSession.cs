using System;
using System.Runtime.InteropServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A session whose command lists you execute yourself: for your own sources, `simulated`, `process` and
    /// Level Zero.</summary>
    public sealed unsafe class CommandSession : Session
    {
        // A queue takes one submit at a time, and these queues are only names.
        private readonly object submitLock = new();

        /// <summary>Uses no graphics API. `clockSource` names the custom source whose timestamps time the
        /// scopes.</summary>
        public CommandSession(Context context, string? metrics = null, PassMode passMode = PassMode.Rotate,
            string? clockSource = null, int maxScopes = 0)
            : base(Create(context, metrics, passMode, clockSource, maxScopes), context, usesDriver: false) { }

        private CommandSession(gpum_session raw, Context context) : base(raw.id, context, usesDriver: true) { }

        /// <summary>Takes a ze_context_handle_t and a ze_device_handle_t. Dispose the session before them.</summary>
        public static CommandSession ForLevelZero(Context context, IntPtr zeContext, IntPtr zeDevice,
            string? metrics = null, PassMode passMode = PassMode.Rotate, int maxScopes = 0)
        {
            using var arena = new Arena();
            var desc = new gpum_ze_session_desc
            {
                struct_size = gpum_ze_session_desc.Size,
                pass_mode = passMode,
                context = (void*)zeContext,
                device = (void*)zeDevice,
                metrics = arena.Text(metrics),
                max_scopes = Unsigned.Of(maxScopes, nameof(maxScopes)),
            };
            gpum_session session;
            context.Check(Api.gpum_ze_session_create(context.Raw, &desc, &session));
            return new CommandSession(session, context);
        }

        /// <summary>`commands` is passed to your sources, or is an open Level Zero command list.</summary>
        public Recorder BeginRecorder(IntPtr commands = default)
        {
            gpum_recorder recorder;
            Check(Api.gpum_recorder_begin(Raw, (void*)commands, &recorder));
            return new Recorder(this, recorder);
        }

        /// <summary>Says that the work of recorders that have ended is on its way, and uses them up. A frame
        /// of 0 means the one after the last that was ended.</summary>
        public void Submit(ReadOnlySpan<Recorder> recorders, ulong frame = 0, string? queue = null)
        {
            using var arena = new Arena();
            var desc = new gpum_submit_desc
            {
                struct_size = gpum_submit_desc.Size,
                recorder_count = (uint)recorders.Length,
                recorders = arena.Recorders(recorders),
                frame = frame,
                queue = arena.Text(queue),
            };
            lock (submitLock) Check(Api.gpum_session_submit(Raw, &desc));
        }

        /// <inheritdoc cref="Submit(ReadOnlySpan{Recorder}, ulong, string)"/>
        public void Submit(Recorder recorder, ulong frame = 0, string? queue = null) =>
            Submit(MemoryMarshal.CreateReadOnlySpan(ref recorder, 1), frame, queue);

        private static ulong Create(Context context, string? metrics, PassMode passMode, string? clockSource,
            int maxScopes)
        {
            using var arena = new Arena();
            gpum_session_desc desc = gpum_session_desc.Empty;
            desc.pass_mode = passMode;
            desc.metrics = arena.Text(metrics);
            desc.clock_source = arena.Text(clockSource);
            desc.max_scopes = Unsigned.Of(maxScopes, nameof(maxScopes));
            gpum_session session;
            context.Check(Api.gpum_session_create(context.Raw, &desc, &session));
            return session.id;
        }
    }
}
