using System;
using System.Collections.Generic;
using GpuMetrics.Native;

namespace GpuMetrics
{
    public sealed class ContextOptions
    {
        /// <summary>Called on the thread that caused the message. It must not call the library; what it throws is
        /// lost.</summary>
        public Action<LogLevel, string>? Log { get; set; }

        /// <summary>The least severe level delivered. Default: warning.</summary>
        public LogLevel LogLevel { get; set; }

        /// <summary>Comma-separated names of sources that must not query their driver.</summary>
        public string? DisabledSources { get; set; }

        /// <summary>Default: "/proc".</summary>
        public string? Procfs { get; set; }

        /// <summary>Default: "/sys".</summary>
        public string? Sysfs { get; set; }
    }

    /// <summary>Owns the device list, interned names and the log. Several can coexist.</summary>
    public sealed unsafe class Context : Handle
    {
        private static readonly IntPtr Logger = Callback.Pointer<gpum_log_callback>(Log);
        private readonly Callback? log;

        public Context(ContextOptions? options = null) : base(Create(options ?? new(), out Callback? log), null) =>
            this.log = log;

        /// <summary>The message of the latest failed call on the context or its objects, on whichever thread.</summary>
        public string LastErrorMessage
        {
            get
            {
                const int Capacity = 1024;
                byte* text = stackalloc byte[Capacity];
                Check(Api.gpum_context_copy_last_error(Raw, text, Capacity));
                return Utf8.Decode(text);
            }
        }

        internal gpum_context Raw => new() { id = OpenId };

        /// <summary>The default GPU comes first. The first call loads the drivers.</summary>
        public IReadOnlyList<DeviceInfo> GetDevices()
        {
            using Lease lease = Hold();
            uint count;
            Check(Api.gpum_device_count(Raw, &count));
            return Indices.Map((int)count, index =>
            {
                gpum_device_info info = gpum_device_info.Empty;
                Check(Api.gpum_device_get_info(Raw, (uint)index, &info));
                return new DeviceInfo(info);
            });
        }

        /// <summary>Every kind of source, and whether it can start on the device.</summary>
        public IReadOnlyList<ProviderInfo> ProbeProviders(DeviceId device = default)
        {
            using Lease lease = Hold();
            uint count;
            Check(Api.gpum_provider_count(Raw, &count));
            return Indices.Map((int)count, index =>
            {
                gpum_device_id id = device.Raw;
                gpum_provider_info info = gpum_provider_info.Empty;
                Check(Api.gpum_provider_probe(Raw, (uint)index, &id, &info));
                return new ProviderInfo(info);
            });
        }

        /// <summary>Looks a scope's name up once, for every session of the context.</summary>
        public ScopeName InternName(string text)
        {
            using var arena = new Arena();
            gpum_name name;
            Check(Api.gpum_name_intern(Raw, arena.Text(text), &name));
            return new ScopeName(name);
        }

        /// <summary>Sorts a selection's entries into those for a session of an API, and those for a sampler.</summary>
        public (string Scopes, string Samples) SplitSelection(string selection, GraphicsApi api)
        {
            using var arena = new Arena();
            int capacity = Utf8.Capacity(selection);
            byte* scopes = arena.Array<byte>(capacity), samples = arena.Array<byte>(capacity);
            Check(Api.gpum_selection_split(Raw, arena.Text(selection), api, scopes, samples, (uint)capacity));
            return (Utf8.Decode(scopes), Utf8.Decode(samples));
        }

        private protected override Result Destroy() => Api.gpum_context_destroy(new() { id = Id });

        private protected override void AfterDestroy() => log?.Dispose();

        private static ulong Create(ContextOptions options, out Callback? log)
        {
            Library.RequireCompatibleAbi();
            using var arena = new Arena();
            var desc = new gpum_context_desc
            {
                struct_size = gpum_context_desc.Size,
                log_level = options.LogLevel,
                disabled_sources = arena.Text(options.DisabledSources),
                procfs = arena.Text(options.Procfs),
                sysfs = arena.Text(options.Sysfs),
            };
            log = Callback.For(options.Log);
            if (log is not null)
            {
                desc.log_callback = Logger;
                desc.log_user_data = log.Token;
            }
            gpum_context context;
            Api.gpum_context_create(&desc, &context).OrDiscard(log);
            return context.id;
        }

        [MonoPInvokeCallback(typeof(gpum_log_callback))]
        private static void Log(void* token, LogLevel level, byte* message)
        {
            try
            {
                Callback.Target<Action<LogLevel, string>>(token)(level, Utf8.Decode(message));
            }
            catch (Exception exception)
            {
                Callback.Fail(token, exception);
            }
        }
    }
}
