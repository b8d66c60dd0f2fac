//! The query of `hum`: the pitch contour of a voice, or of a MIDI file's first line.

use std::ops::ControlFlow;

use overhear_analysis::SPECTRUM_RATE_HZ;
use overhear_analysis::dsp::Resampler;
use overhear_analysis::melody::{Hum, Line};
use overhear_audio::AudioError;
use overhear_audio::midi::Score;
use overhear_store::segment::melody;

use super::parameters::{
    MAX_QUERY_SECONDS, MAX_ROUTING_INTERVAL_SEMITONES, ROUTING_INTERVAL_FRAMES,
};
use crate::histogram::centred_histogram;
use crate::{Error, Listening, QueryError, Result};

pub(crate) fn hear(audio: Listening<'_>) -> Result<Hum> {
    let audio = audio.first_seconds(MAX_QUERY_SECONDS)?;
    let mut resampler = Resampler::new(SPECTRUM_RATE_HZ);
    let mut samples = Vec::new();
    let decoded = audio.decode(&mut |block| {
        resampler.push(block.rate_hz, block.samples, &mut samples);
        ControlFlow::Continue(())
    });
    if let Err(Error::Query(QueryError::Audio(AudioError::IsMidi))) = decoded {
        return Ok(read_midi(audio)?);
    }
    decoded?;
    resampler.finish(&mut samples);
    Ok(Hum::of_samples(&samples).map_err(QueryError::from)?)
}

fn read_midi(Listening { path, span, .. }: Listening<'_>) -> Result<Hum, QueryError> {
    let melody = melody::of_score(&Score::read(path)?);
    let contour = melody.lines.iter().take(1).flat_map(Line::contour);
    let wanted =
        contour.filter(|(second, _)| (span.from_seconds..span.to_seconds).contains(second));
    Ok(Hum::of_keys(wanted.map(|(_, key)| key))?)
}

/// How often the hum moves by each interval, which does not depend on its key.
pub(crate) fn routing_vector(hum: &Hum) -> Vec<f32> {
    let widest = MAX_ROUTING_INTERVAL_SEMITONES;
    let later = hum.frames().iter().skip(ROUTING_INTERVAL_FRAMES);
    let bins = (hum.frames().iter().zip(later))
        .map(|(from, to)| (to.key() - from.key()).round().clamp(-widest, widest))
        .filter(|interval| *interval != 0.0)
        .map(|interval| ((interval + widest) as usize, 1.0));
    centred_histogram(2 * widest as usize + 1, bins)
}
