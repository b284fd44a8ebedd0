using System;
using System.Runtime.InteropServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    public sealed class GlSessionOptions
    {
        /// <summary>A selection. Default: "gpu.duration".</summary>
        public string? Metrics { get; set; }

        public GlFlags Flags { get; set; }

        public PassMode PassMode { get; set; }

        /// <summary>Recorded and not yet finished. Default: 1,048,576.</summary>
        public int MaxScopes { get; set; }

        /// <summary>A C function that gives the calling thread's context. Default: EGL's or GLX's.</summary>
        public IntPtr GetCurrentContext { get; set; }
    }

    /// <summary>A session on the current OpenGL or OpenGL ES context. Dispose it before that context.</summary>
    public sealed unsafe class GlSession : Session
    {
        /// <summary>`getProcAddress` points to a C function such as eglGetProcAddress.</summary>
        public GlSession(Context context, IntPtr getProcAddress, GlSessionOptions? options = null)
            : this(context, getProcAddress, options, context) { }

        /// <summary>Takes a loader such as OpenTK's or Silk.NET's. IL2CPP cannot call one: use a pointer
        /// there.</summary>
        public GlSession(Context context, Func<string, IntPtr> getProcAddress, GlSessionOptions? options = null)
            : this(context, Adapt(getProcAddress), options) { }

        private GlSession(Context context, gpum_gl_get_proc_address loader, GlSessionOptions? options)
            : this(context, Marshal.GetFunctionPointerForDelegate(loader), options, (context, loader)) { }

        private GlSession(Context context, IntPtr loader, GlSessionOptions? options, object keptAlive)
            : base(Create(context, loader, options ?? new(), out gpum_recorder recorder), keptAlive,
                usesDriver: true) =>
            Recorder = new Recorder(this, recorder);

        /// <summary>It lasts as long as the session. Ending a frame submits it.</summary>
        public Recorder Recorder { get; }

        /// <summary>Lists what the session can measure, and why not the rest.</summary>
        public Source CreateSource()
        {
            gpum_source source;
            Check(Api.gpum_gl_session_create_source(Raw, &source));
            return new Source(source, this);
        }

        private static gpum_gl_get_proc_address Adapt(Func<string, IntPtr> getProcAddress) => name =>
        {
            try
            {
                return getProcAddress(Utf8.Decode(name));
            }
            catch (Exception)
            {
                // Some loaders throw for a name that they lack. The library's error says which.
                return IntPtr.Zero;
            }
        };

        private static ulong Create(Context context, IntPtr loader, GlSessionOptions options,
            out gpum_recorder recorder)
        {
            using var arena = new Arena();
            var desc = new gpum_gl_session_desc
            {
                struct_size = gpum_gl_session_desc.Size,
                flags = (uint)options.Flags,
                get_proc_address = loader,
                get_current_context = options.GetCurrentContext,
                metrics = arena.Text(options.Metrics),
                max_scopes = Unsigned.Of(options.MaxScopes, nameof(options.MaxScopes)),
                pass_mode = options.PassMode,
            };
            gpum_session session;
            fixed (gpum_recorder* raw = &recorder)
                context.Check(Api.gpum_gl_session_create(context.Raw, &desc, &session, raw));
            return session.id;
        }
    }
}
