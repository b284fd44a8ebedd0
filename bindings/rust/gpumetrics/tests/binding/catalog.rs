use super::*;

#[test]
fn devices_and_providers() -> Result<()> {
    let context = Context::with(ContextDesc { disabled_sources: Some("opengl"), ..Default::default() })?;
    let devices = context.devices()?;
    let lavapipe = devices.iter().find(|device| device.name.contains("llvmpipe")).unwrap();
    assert_eq!(lavapipe.device_type, DeviceType::SOFTWARE);
    let providers = context.providers(lavapipe.id)?;
    let [vulkan, opengl] = ["vulkan", "opengl"].map(|name| providers.iter().find(|found| found.name == name).unwrap());
    assert_eq!((vulkan.availability, vulkan.reason), (Availability::AVAILABLE, None));
    assert_eq!((opengl.availability, opengl.reason), (Availability::DISABLED, Some("It is switched off.")));
    let source = Source::new(&context, SourceDesc { name: Some("vulkan"), device: lavapipe.id, ..Default::default() })?;
    assert_eq!(source.info()?.device, lavapipe.id);
    let (scopes, samples) = context.split_selection("gpu.duration,device.power", GraphicsApi::VULKAN)?;
    assert_eq!([scopes, samples], ["gpu.duration", "device.power"]);
    Ok(())
}

#[test]
fn text_that_was_read_survives_the_growth_of_its_source() -> Result<()> {
    let context = Context::new()?;
    let source = Source::composite(&[&Source::named(&context, "simulated")?, &Source::named(&context, "process")?])?;
    let (metrics, groups, prototypes) = (source.metrics()?, source.groups()?, source.prototypes()?);
    let before = format!("{metrics:?} {groups:?} {prototypes:?}");
    for unit in 0..4 {
        let uri = format!("simulated:shader.active_cycles?disaggregation={unit}");
        assert_eq!(Selection::new(&source, &uri)?.columns()?[0].uri, uri);
    }
    assert_eq!(format!("{metrics:?} {groups:?} {prototypes:?}"), before);
    assert_eq!(source.match_metrics("*disaggregation=*")?.len(), 4);
    assert_eq!(source.match_metrics("nothing*")?, []);
    assert_eq!(source.match_prototypes("*")?.len(), prototypes.len());

    let index = source.find_metric("process.resident_memory")?;
    let memory = source.metric(index)?;
    assert_eq!(source.child(memory.child.unwrap())?.metric(memory.child_index.unwrap())?.uri, memory.uri);
    assert_eq!(source.find_metric_by_id(memory.group.unwrap(), memory.id)?, index);
    assert!(source.read(index)?.as_u64() > Some(0));
    Ok(())
}

#[test]
fn bad_input_is_an_error_with_a_message() -> Result<()> {
    let context = Context::new()?;
    assert_eq!(context.last_error()?, None);
    let source = Source::named(&context, "simulated")?;
    let error = source.metric(u32::MAX).unwrap_err();
    assert_eq!(context.last_error()?.as_deref(), Some(error.message()));
    assert_eq!(source.find_metric("a\0b").unwrap_err().message(), r#""a\0b" has a NUL byte."#);
    assert_eq!(Plan::new(&source, "device.*", PassMode::from_raw(9)).unwrap_err().kind(), ErrorKind::INVALID_PARAMETER);
    assert_eq!(CaptureFile::from_bytes(&context, &[7; 100]).unwrap_err().kind(), ErrorKind::BAD_FILE);
    assert_eq!(Status::from_raw(200).name(), "unknown");
    Ok(())
}

#[test]
fn vendor_sessions_say_why_they_cannot_start() -> Result<()> {
    let context = Context::with(ContextDesc { disabled_sources: Some("nvidia, intel"), ..Default::default() })?;
    let error = unsafe { cuda::session(&context, Default::default()) }.unwrap_err();
    assert!(error.message().contains("switched off"), "{error}");
    let error = unsafe { level_zero::session(&context, Default::default()) }.unwrap_err();
    assert!(error.message().contains("is null"), "{error}");
    Ok(())
}
